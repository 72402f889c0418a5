// cuRAND's conversions from words, which PyTorch, Paddle and MXNet also use on the GPU.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include "impl/reference/cuda_maths.hpp"
#include "impl/reference/sfu.hpp"

namespace rngcheck::reference {

/// (0, 1]
inline float curand_unit(uint32_t word) { return static_cast<float>(word) * 0x1p-32F + 0x1p-33F; }

/// (0, 1], from 53 bits.
inline double curand_unit(uint32_t first, uint32_t second) {
  return static_cast<double>(first ^ (uint64_t{second} << 21)) * 0x1p-53 + 0x1p-54;
}

/// Sine first.
inline std::array<float, 2> curand_normals(uint32_t radius_word, uint32_t angle_word) {
  constexpr float kAngleStep = 0x1.921fb6p-30F;  // 2 pi / 2^32
  const float radius = std::sqrt(-2 * cuda_log(curand_unit(radius_word)));
  const float angle = std::fma(static_cast<float>(angle_word), kAngleStep, kAngleStep / 2);
  return {radius * sfu_sin(angle), radius * sfu_cos(angle)};
}

/// Sine first.
inline std::array<double, 2> curand_normals(const std::array<uint32_t, 4>& words) {
  const double radius = std::sqrt(-2 * cuda_log(curand_unit(words[0], words[1])));
  const auto [sine, cosine] = cuda_sincospi(2 * curand_unit(words[2], words[3]));
  return {radius * sine, radius * cosine};
}

}  // namespace rngcheck::reference
