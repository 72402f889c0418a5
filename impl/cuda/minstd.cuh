#pragma once

#include <cstdint>

#include "impl/base/engine_constants.hpp"

namespace rngcheck::cuda {

/// The product modulo 2^31 - 1 of two numbers below it.
__host__ __device__ constexpr uint32_t minstd_product(uint32_t a, uint32_t b) {
  constexpr uint32_t kModulus = detail::kMinstdModulus;
  const uint64_t product = uint64_t{a} * b;
  const auto folded = static_cast<uint32_t>((product & kModulus) + (product >> 31));
  return folded >= kModulus ? folded - kModulus : folded;
}

/// The multiplier to the power `digit * 256^place`.
struct MinstdPowers {
  uint32_t at[4][256];
};

constexpr MinstdPowers make_minstd_powers() {
  MinstdPowers powers{};
  uint32_t base = detail::kMinstdMultiplier;
  for (auto& place : powers.at) {
    uint32_t power = 1;
    for (uint32_t& entry : place) {
      entry = power;
      power = minstd_product(power, base);
    }
    base = power;
  }
  return powers;
}

static __device__ const MinstdPowers kMinstdPowers = make_minstd_powers();

class Minstd {
 public:
  static constexpr uint32_t kMost = detail::kMinstdModulus - 2;

  explicit Minstd(uint32_t seed) {
    const uint32_t state = seed % detail::kMinstdModulus;
    first_output_ = minstd_product(state == 0 ? 1 : state, detail::kMinstdMultiplier);
  }

  /// The output after `skipped` others, moved down to [0, kMost].
  __device__ uint32_t operator()(uint32_t skipped) const {
    uint32_t output = first_output_;
#pragma unroll
    for (int place = 0; place < 4; ++place) {
      output = minstd_product(output, kMinstdPowers.at[place][skipped >> (8 * place) & 0xFF]);
    }
    return output - 1;
  }

  /// Thrust's uniform on [0, 1), which reaches 1 in f32.
  template <class Real>
  __device__ Real unit(uint32_t skipped) const {
    return Real((*this)(skipped)) / (1 + Real(kMost));
  }

 private:
  uint32_t first_output_;
};

}  // namespace rngcheck::cuda
