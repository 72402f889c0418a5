// cuRAND's conversions from words, with the fused steps that nvcc's defaults give them.
#pragma once

#include <cmath>
#include <cstdint>

namespace rngcheck::cuda {

/// (0, 1]
__device__ __forceinline__ float curand_unit(uint32_t word) {
  return fmaf(__uint2float_rn(word), 0x1p-32F, 0x1p-33F);
}

/// (0, 1], from 53 bits.
__device__ __forceinline__ double curand_unit(uint32_t first, uint32_t second) {
  return fma(__ull2double_rn(first ^ (uint64_t{second} << 21)), 0x1p-53, 0x1p-54);
}

/// Sine first.
__device__ __forceinline__ float2 curand_normals(uint32_t radius_word, uint32_t angle_word) {
  constexpr float kAngleStep = 0x1.921fb6p-30F;  // 2 pi / 2^32
  const float radius = sqrtf(-2 * logf(curand_unit(radius_word)));
  float2 z;
  __sincosf(fmaf(__uint2float_rn(angle_word), kAngleStep, kAngleStep / 2), &z.x, &z.y);
  return {z.x * radius, z.y * radius};
}

/// Sine first.
__device__ __forceinline__ double2 curand_normals(uint4 words) {
  const double radius = sqrt(-2 * log(curand_unit(words.x, words.y)));
  double2 z;
  sincospi(2 * curand_unit(words.z, words.w), &z.x, &z.y);
  return {z.x * radius, z.y * radius};
}

}  // namespace rngcheck::cuda
