// The single-precision logarithm, sine and cosine of Moshier's Cephes library, fused at the steps
// where PyTorch's AVX2 kernels fuse them. Moving one fma changes the bits.
#pragma once

#include <array>
#include <cmath>

#include "impl/reference/horner.hpp"

namespace rngcheck::reference {

/// For a positive normal number.
inline float cephes_log(float value) {
  int power = 0;
  const float fraction = std::frexp(value, &power);
  const bool doubled = fraction < 0.707106781186547524F;
  const float x = doubled ? (fraction - 1) + fraction : fraction - 1;
  const auto exponent = static_cast<float>(doubled ? power - 1 : power);
  const float square = x * x;
  const float series = fused_horner(
      x, {7.0376836292e-2, -1.1514610310e-1, 1.1676998740e-1, -1.2420140846e-1, 1.4249322787e-1,
          -1.6668057665e-1, 2.0000714765e-1, -2.4999993993e-1, 3.3333331174e-1});
  const float cubic_on = std::fma(series * x, square, exponent * -2.12194440e-4F);
  return std::fma(exponent, 0.693359375F, x + std::fma(square, -0.5F, cubic_on));
}

/// The cosine, then the sine, of an angle that is not negative.
inline std::array<float, 2> cephes_cos_sin(float angle) {
  const int eighths = (static_cast<int>(angle * 1.27323954473516F) + 1) & ~1;
  float x = angle;
  for (const float piece : {0.78515625F, 2.4187564849853515625e-4F, 3.77489497744594108e-8F}) {
    x = std::fma(static_cast<float>(eighths), -piece, x);  // the pieces add up to pi / 4
  }
  const float square = x * x;
  const float even =
      fused_horner(square, {2.443315711809948e-5, -1.388731625493765e-3, 4.166664568298827e-2});
  const float odd = fused_horner(square, {-1.9515295891e-4, 8.3321608736e-3, -1.6666654611e-1});
  const float cosine = std::fma(even * square, square, -0.5F * square) + 1;
  const float sine = std::fma(odd * square, x, x);
  const std::array<float, 4> sines = {sine, cosine, -sine, -cosine};
  return {sines[(eighths / 2 + 1) % 4], sines[eighths / 2 % 4]};
}

}  // namespace rngcheck::reference
