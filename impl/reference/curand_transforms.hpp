// cuRAND's conversions from words, which PyTorch, Paddle and MXNet also use on the GPU.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>

namespace rngcheck::reference {

/// (0, 1]
inline float curand_unit(uint32_t word) { return static_cast<float>(word) * 0x1p-32F + 0x1p-33F; }

/// (0, 1], from 53 bits.
inline double curand_unit(uint32_t first, uint32_t second) {
  return static_cast<double>(first ^ (uint64_t{second} << 21)) * 0x1p-53 + 0x1p-54;
}

/// Sine first. Close to the device, whose sine and cosine are hardware approximations.
inline std::array<float, 2> curand_normals(uint32_t radius_word, uint32_t angle_word) {
  constexpr float kAngleStep = 0x1.921fb6p-30F;  // 2 pi / 2^32
  const auto logarithm = static_cast<float>(std::log(double{curand_unit(radius_word)}));
  const float radius = std::sqrt(-2 * logarithm);
  const double angle = std::fma(static_cast<float>(angle_word), kAngleStep, kAngleStep / 2);
  return {radius * static_cast<float>(std::sin(angle)),
          radius * static_cast<float>(std::cos(angle))};
}

/// Sine first. Close to the device, whose `log` and `sincospi` are not correctly rounded.
inline std::array<double, 2> curand_normals(const std::array<uint32_t, 4>& words) {
  const double radius = std::sqrt(-2 * std::log(curand_unit(words[0], words[1])));
  // Reducing the half-turns exactly keeps the relative error small near each zero.
  const double half_turns = 2 * curand_unit(words[2], words[3]);
  const double quarters = std::rint(2 * half_turns);
  const long double angle = (half_turns - quarters / 2) * std::numbers::pi_v<long double>;
  const auto sine = static_cast<double>(std::sin(angle));
  const auto cosine = static_cast<double>(std::cos(angle));
  const std::array<double, 4> cycle = {sine, cosine, -sine, -cosine};
  const auto quadrant = static_cast<size_t>(quarters);
  return {radius * cycle[quadrant % 4], radius * cycle[(quadrant + 1) % 4]};
}

}  // namespace rngcheck::reference
