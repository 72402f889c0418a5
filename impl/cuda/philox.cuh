#pragma once

#include <cstdint>

#include "impl/core/engine_constants.hpp"

namespace rngcheck::cuda {

/// Philox4x32-10 block number `block` of a subsequence, as cuRAND numbers them.
__device__ __forceinline__ uint4 philox_block(uint64_t seed, uint64_t subsequence, uint64_t block) {
  uint32_t a = block, b = block >> 32, c = subsequence, d = subsequence >> 32;
  uint32_t key0 = seed, key1 = seed >> 32;
#pragma unroll
  for (int round = 0; round < detail::kPhiloxRounds; ++round) {
    const uint64_t p = uint64_t{detail::kPhiloxMultiplier0} * a;
    const uint64_t q = uint64_t{detail::kPhiloxMultiplier1} * c;
    a = static_cast<uint32_t>(q >> 32) ^ b ^ key0;
    b = static_cast<uint32_t>(q);
    c = static_cast<uint32_t>(p >> 32) ^ d ^ key1;
    d = static_cast<uint32_t>(p);
    key0 += detail::kPhiloxKeyStep0;
    key1 += detail::kPhiloxKeyStep1;
  }
  return {a, b, c, d};
}

}  // namespace rngcheck::cuda
