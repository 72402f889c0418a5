// `portable`'s stochastic rounding on the bits of an f32, for the CPU and CUDA back ends. It has no
// branch that a vectoriser could not turn into a selection.
#pragma once

#include <algorithm>
#include <cstdint>

#include "impl/shared/strides.hpp"

namespace rngcheck::detail {

template <DType kDType>
RNGCHECK_HOST_DEVICE uint16_t rounded_by(uint32_t bits, uint32_t word) {
  const uint32_t magnitude = bits & INT32_MAX;
  uint32_t half = 0;
  if constexpr (kDType == DType::bf16) {
    half = (magnitude >> 16) + (word < magnitude << 16 ? 1 : 0);
  } else {
    constexpr uint32_t kLeastNormal = 127 - 14;
    const uint32_t exponent = magnitude >> 23;
    // Below f16's normal numbers the leading 1 is in the open, and more than 13 bits are dropped.
    const uint32_t scale = std::min(exponent, kLeastNormal);
    const uint32_t fixed = magnitude - ((scale - 1) << 23);
    const uint32_t dropped = 13 + kLeastNormal - scale;
    const uint32_t fraction =
        fixed << (32 - std::min(dropped, 32U)) >> std::min(std::max(dropped, 32U) - 32, 31U);
    half = (fixed >> std::min(dropped, 31U)) + (word < fraction ? 1 : 0);
    half = std::min(half, 0x7c00U);
  }
  return magnitude > 0x7f800000 ? 0x7fff : half | (bits >> 16 & 0x8000);
}

}  // namespace rngcheck::detail
