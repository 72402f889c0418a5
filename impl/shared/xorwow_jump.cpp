#include "impl/shared/xorwow_jump.hpp"

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace rngcheck::detail {
namespace {

/// The shift register's characteristic polynomial without its x^160, from Berlekamp-Massey.
constexpr Bits160 kCharacteristic = {{0x00060001, 0x08610030, 0x00062121, 0x0F3C0035, 0x00000F0E}};

Bits160 times_x(const Bits160& polynomial) {
  const uint32_t overflow = 0 - (polynomial.word[4] >> 31);
  Bits160 shifted{};
  for (int i = 0; i < 5; ++i) {
    const uint32_t carry = i == 0 ? 0 : polynomial.word[i - 1] >> 31;
    shifted.word[i] = (polynomial.word[i] << 1 | carry) ^ (kCharacteristic.word[i] & overflow);
  }
  return shifted;
}

Bits160 product(const Bits160& a, const Bits160& b) { return apply_jump(a, b, times_x); }

/// The polynomial of 2^`exponent` steps.
const Bits160& power_of_two_jump(int exponent) {
  static const auto all = [] {
    std::array<Bits160, kXorwowSubsequenceLog2 + 1> jumps{};
    jumps[0] = {{2}};
    for (size_t e = 1; e < jumps.size(); ++e) jumps[e] = product(jumps[e - 1], jumps[e - 1]);
    return jumps;
  }();
  return all[exponent];
}

}  // namespace

XorwowState XorwowState::seeded(uint64_t seed) {
  const uint32_t low = (seed ^ kXorwowSeedMask[0]) * kXorwowSeedMultiplier[0];
  const uint32_t high = (seed >> 32 ^ kXorwowSeedMask[1]) * kXorwowSeedMultiplier[1];
  return {{{kXorwowStart[0] + low, kXorwowStart[1] ^ low, kXorwowStart[2] + high,
            kXorwowStart[3] ^ high, kXorwowStart[4] + low}},
          kXorwowCounterStart + low + high};
}

XorwowState XorwowState::after(uint64_t steps) const {
  XorwowState state{bits, static_cast<uint32_t>(counter + steps * kXorwowCounterStep)};
  for (; steps != 0; steps &= steps - 1) {
    state.bits = apply_jump(power_of_two_jump(std::countr_zero(steps)), state.bits);
  }
  return state;
}

const SubsequenceJumps& SubsequenceJumps::get() {
  static const SubsequenceJumps table = [] {
    SubsequenceJumps made{};
    Bits160 unit = power_of_two_jump(kXorwowSubsequenceLog2);
    for (auto& jumps : made.by_digit) {
      jumps[0] = {{1}};
      for (int digit = 1; digit < kBase; ++digit) jumps[digit] = product(jumps[digit - 1], unit);
      unit = product(jumps[kBase - 1], unit);
    }
    return made;
  }();
  return table;
}

}  // namespace rngcheck::detail
