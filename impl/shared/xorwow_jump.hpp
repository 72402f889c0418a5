// XORWOW for the CUDA back end, which jumps by polynomials (Haramoto and others, 2008): m steps of
// the shift register are the sum of those of its next 160 states that the terms of x^m, modulo its
// characteristic polynomial, select. A jump is then 20 bytes, where a matrix is 3200.
#pragma once

#include <cstdint>

#include "impl/base/curand_constants.hpp"
#include "impl/shared/strides.hpp"

namespace rngcheck::detail {

/// A shift register, or a polynomial over GF(2) with its lowest term first.
struct Bits160 {
  uint32_t word[5];
};

struct XorwowStep {
  RNGCHECK_HOST_DEVICE Bits160 operator()(const Bits160& state) const {
    const uint32_t oldest = state.word[0] ^ state.word[0] >> 2;
    const uint32_t newest = state.word[4];
    return {{state.word[1], state.word[2], state.word[3], newest,
             (newest ^ newest << 4) ^ (oldest ^ oldest << 1)}};
  }
};

/// The sum of `step` applied k times to `start`, over the terms x^k of `polynomial`.
template <class Step = XorwowStep>
RNGCHECK_HOST_DEVICE Bits160 apply_jump(const Bits160& polynomial, Bits160 start, Step step = {}) {
  Bits160 sum{};
  for (const uint32_t terms : polynomial.word) {
    for (int k = 0; k < 32; ++k) {
      const uint32_t selected = 0 - (terms >> k & 1);
      for (int i = 0; i < 5; ++i) sum.word[i] ^= start.word[i] & selected;
      start = step(start);
    }
  }
  return sum;
}

struct XorwowState {
  Bits160 bits;
  uint32_t counter;

  static XorwowState seeded(uint64_t seed);
  XorwowState after(uint64_t steps) const;

  RNGCHECK_HOST_DEVICE uint32_t next() {
    bits = XorwowStep{}(bits);
    counter += kXorwowCounterStep;
    return bits.word[4] + counter;
  }
};

/// From subsequence 0 to any that the host API uses, in two jumps.
struct SubsequenceJumps {
  static constexpr int kBase = 64;
  static_assert(kBase * kBase == kCurandXorwowSubsequences);

  static const SubsequenceJumps& get();

  RNGCHECK_HOST_DEVICE XorwowState to(uint32_t subsequence, XorwowState state) const {
    for (const auto& jumps : by_digit) {
      state.bits = apply_jump(jumps[subsequence % kBase], state.bits);
      subsequence /= kBase;
    }
    return state;
  }

  Bits160 by_digit[2][kBase];
};

}  // namespace rngcheck::detail
