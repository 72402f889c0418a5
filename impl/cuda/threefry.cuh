#pragma once

#include <cstdint>

#include "impl/core/engine_constants.hpp"

namespace rngcheck::cuda {

/// Threefry2x32-20 with the high halves of key and counter first, as JAX orders them.
__device__ __forceinline__ uint2 threefry_block(uint64_t key, uint64_t counter) {
  constexpr auto kRotations = detail::kThreefryRotations;
  const uint32_t key0 = key >> 32, key1 = key;
  const uint32_t keys[3] = {key0, key1, key0 ^ key1 ^ detail::kThreefryParity};
  uint32_t a = static_cast<uint32_t>(counter >> 32) + key0;
  uint32_t b = static_cast<uint32_t>(counter) + key1;
#pragma unroll
  for (int group = 1; group <= detail::kThreefryRounds / 4; ++group) {
#pragma unroll
    for (int round = 0; round < 4; ++round) {
      a += b;
      b = __funnelshift_l(b, b, kRotations[(group % 2 == 1 ? 0 : 4) + round]) ^ a;
    }
    a += keys[group % 3];
    b += keys[(group + 1) % 3] + group;
  }
  return {a, b};
}

}  // namespace rngcheck::cuda
