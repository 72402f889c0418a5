// The zoo's engines, besides Philox and std::mt19937. They share nothing with the library's.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace zoo {

inline constexpr uint64_t kGoldenGamma = 0x9E3779B97F4A7C15;

constexpr uint64_t scramble(uint64_t z) {
  z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
  z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
  return z ^ (z >> 31);
}

/// Output number `index` of SplitMix64.
constexpr uint64_t splitmix(uint64_t seed, uint64_t index) {
  return scramble(seed + (index + 1) * kGoldenGamma);
}

/// The first word of Threefry2x32-20.
constexpr uint32_t threefry(uint64_t key, uint64_t counter) {
  constexpr std::array kRotations = {13, 15, 26, 6, 17, 29, 16, 24};
  const auto low = static_cast<uint32_t>(key);
  const auto high = static_cast<uint32_t>(key >> 32);
  const std::array keys = {low, high, low ^ high ^ 0x1BD11BDAU};
  uint32_t a = static_cast<uint32_t>(counter) + low;
  uint32_t b = static_cast<uint32_t>(counter >> 32) + high;
#pragma GCC unroll 20
  for (uint32_t round = 1; round <= 20; ++round) {
    a += b;
    b = std::rotl(b, kRotations[(round - 1) % 8]) ^ a;
    if (round % 4 != 0) continue;
    a += keys[round / 4 % 3];
    b += keys[(round / 4 + 1) % 3] + round / 4;
  }
  return a;
}

/// PCG32 (XSH RR), with the seed choosing both the start and the increment.
class Pcg {
 public:
  Pcg(uint64_t seed, uint64_t skip) : state_(splitmix(seed, 0)), increment_(splitmix(seed, 1) | 1) {
    for (uint64_t times = kMultiplier, plus = increment_; skip != 0; skip /= 2) {
      if (skip % 2 == 1) state_ = state_ * times + plus;
      plus *= times + 1;
      times *= times;
    }
  }

  uint32_t operator()() {
    const uint64_t old = state_;
    state_ = old * kMultiplier + increment_;
    return std::rotr(static_cast<uint32_t>(((old >> 18) ^ old) >> 27), static_cast<int>(old >> 59));
  }

 private:
  static constexpr uint64_t kMultiplier = 6364136223846793005;
  uint64_t state_;
  uint64_t increment_;
};

/// The high half of xoshiro256++.
struct Xoshiro {
  std::array<uint64_t, 4> s;

  uint32_t operator()() {
    const uint64_t result = std::rotl(s[0] + s[3], 23) + s[0];
    const uint64_t shifted = s[1] << 17;
    s[2] ^= s[0];
    s[3] ^= s[1];
    s[1] ^= s[2];
    s[0] ^= s[3];
    s[2] ^= shifted;
    s[3] = std::rotl(s[3], 45);
    return result >> 32;
  }
};

}  // namespace zoo
