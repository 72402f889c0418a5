#pragma once

#include <cstdint>

namespace rngcheck::contracts {

/// The output function of SplitMix64 (Steele, Lea and Flood, 2014): a bijection that scatters.
constexpr uint64_t mix(uint64_t value) {
  value += 0x9E3779B97F4A7C15;
  value = (value ^ (value >> 30)) * 0xBF58476D1CE4E5B9;
  value = (value ^ (value >> 27)) * 0x94D049BB133111EB;
  return value ^ (value >> 31);
}

}  // namespace rngcheck::contracts
