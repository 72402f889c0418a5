#pragma once

#include <cstdint>

#include "impl/base/engine_constants.hpp"

namespace rngcheck::cuda {

/// The low word and the high word. After a 64-bit product in C++, nvcc 13 adds a needless zero.
__device__ __forceinline__ uint2 wide_product(uint32_t a, uint32_t b) {
  return {a * b, __umulhi(a, b)};
}

/// Philox4x32-10 block number `block` of a subsequence, as cuRAND numbers them.
__device__ __forceinline__ uint4 philox_block(uint64_t seed, uint64_t subsequence, uint64_t block) {
  uint32_t a = block, b = block >> 32, c = subsequence, d = subsequence >> 32;
  uint32_t key0 = seed, key1 = seed >> 32;
#pragma unroll
  for (int round = 0; round < detail::kPhiloxRounds; ++round) {
    const uint2 p = wide_product(detail::kPhiloxMultiplier0, a);
    const uint2 q = wide_product(detail::kPhiloxMultiplier1, c);
    a = q.y ^ b ^ key0;
    b = q.x;
    c = p.y ^ d ^ key1;
    d = p.x;
    key0 += detail::kPhiloxKeyStep0;
    key1 += detail::kPhiloxKeyStep1;
  }
  return {a, b, c, d};
}

}  // namespace rngcheck::cuda
