#pragma once

#include <cstdint>

#include "impl/base/engine_constants.hpp"

namespace rngcheck::reference {

/// The output of `minstd_rand(seed)` after `skipped` others, from 1 to 2^31 - 2.
inline uint32_t minstd(uint32_t seed, uint32_t skipped) {
  constexpr uint64_t kModulus = detail::kMinstdModulus;
  uint64_t state = seed % kModulus == 0 ? 1 : seed % kModulus;
  uint64_t power = detail::kMinstdMultiplier;
  for (uint64_t steps = uint64_t{skipped} + 1; steps != 0; steps /= 2) {
    if (steps % 2 == 1) state = state * power % kModulus;
    power = power * power % kModulus;
  }
  return static_cast<uint32_t>(state);
}

}  // namespace rngcheck::reference
