// The inverse error function by Wichura's PPND16, with the roundings of Paddle's CPU kernel.
#pragma once

#include <cmath>
#include <limits>
#include <numbers>

#include "impl/base/cpu_maths_constants.hpp"
#include "impl/reference/horner.hpp"

namespace rngcheck::reference {

template <class Real>
Real ppnd16_centre(Real x) {
  using detail::ppnd16::kCentre;
  const auto r = static_cast<Real>(0.180625 - 0.25 * x * x);
  return x * horner(r, kCentre.above) / horner(r, kCentre.below);
}

template <class Real>
Real ppnd16_outer(Real r, const detail::ppnd16::Ratio& ratio) {
  return horner(r, ratio.above) / horner(r, ratio.below);
}

/// For `x` in [-1, 1].
template <class Real>
Real ppnd16_erfinv(Real x) {
  const double size = std::abs(x);
  if (size >= 1) return std::copysign(std::numeric_limits<Real>::infinity(), x);
  if (size <= 0.85) return ppnd16_centre(x);
  const auto r = static_cast<Real>(std::sqrt(std::numbers::ln2_v<Real> - std::log(1 - size)));
  return std::copysign(r <= 5 ? ppnd16_outer<Real>(r - 1.6, detail::ppnd16::kShoulder)
                              : ppnd16_outer<Real>(r - 5.0, detail::ppnd16::kTail),
                       x);
}

}  // namespace rngcheck::reference
