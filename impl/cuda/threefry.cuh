#pragma once

#include <cstdint>

#include "impl/base/engine_constants.hpp"

namespace rngcheck::cuda {

/// Threefry2x32-20 with the high halves of key and counter first, as JAX orders them.
///
/// Rotations and XORs alone fill the integer unit, so additions are sent to the multiplier, as
/// products with a 1 that the compiler cannot see.
class Threefry {
 public:
  explicit Threefry(uint64_t key) {
    const uint32_t key0 = key >> 32, key1 = key;
    const uint32_t keys[3] = {key0, key1, key0 ^ key1 ^ detail::kThreefryParity};
    for (uint32_t group = 0; group <= kGroups; ++group) {
      injections_[group] = {keys[group % 3], keys[(group + 1) % 3] + group};
    }
  }

  __device__ __forceinline__ uint2 operator()(uint64_t counter) const {
    constexpr auto kRotations = detail::kThreefryRotations;
    uint32_t a = sum(counter >> 32, injections_[0].x);
    uint32_t b = sum(counter, injections_[0].y);
#pragma unroll
    for (int group = 1; group <= kGroups; ++group) {
#pragma unroll
      for (int round = 0; round < 4; ++round) {
        a = sum(a, b);
        b = __funnelshift_l(b, b, kRotations[(group % 2 == 1 ? 0 : 4) + round]) ^ a;
      }
      a = sum(a, injections_[group].x);
      b = sum(b, injections_[group].y);
    }
    return {a, b};
  }

 private:
  static constexpr int kGroups = detail::kThreefryRounds / 4;

  __device__ uint32_t sum(uint32_t a, uint32_t b) const { return a * one_ + b; }

  uint2 injections_[kGroups + 1];
  uint32_t one_ = 1;
};

}  // namespace rngcheck::cuda
