// The single-precision logarithm, sine and cosine of Moshier's Cephes library, fused at the steps
// where PyTorch's AVX2 kernels fuse them. Moving one fma changes the bits.
#pragma once

#include <array>
#include <cmath>

#include "impl/base/cpu_maths_constants.hpp"
#include "impl/reference/horner.hpp"

namespace rngcheck::reference {

/// For a positive normal number.
inline float cephes_log(float value) {
  using namespace detail::cephes;
  int power = 0;
  const float fraction = std::frexp(value, &power);
  const bool doubled = fraction < kRootOfHalf;
  const float x = doubled ? (fraction - 1) + fraction : fraction - 1;
  const auto exponent = static_cast<float>(doubled ? power - 1 : power);
  const float square = x * x;
  const float series = fused_horner(x, kLog);
  const float cubic_on = std::fma(series * x, square, exponent * kLn2Tail);
  return std::fma(exponent, kLn2Head, x + std::fma(square, -0.5F, cubic_on));
}

/// The cosine, then the sine, of an angle that is not negative.
inline std::array<float, 2> cephes_cos_sin(float angle) {
  using namespace detail::cephes;
  const int eighths = (static_cast<int>(angle * kFourOverPi) + 1) & ~1;
  float x = angle;
  for (const float piece : kEighthOfTurn) x = std::fma(static_cast<float>(eighths), -piece, x);
  const float square = x * x;
  const float even = fused_horner(square, kCosine);
  const float odd = fused_horner(square, kSine);
  const float cosine = std::fma(even * square, square, -0.5F * square) + 1;
  const float sine = std::fma(odd * square, x, x);
  const std::array<float, 4> sines = {sine, cosine, -sine, -cosine};
  return {sines[(eighths / 2 + 1) % 4], sines[eighths / 2 % 4]};
}

}  // namespace rngcheck::reference
