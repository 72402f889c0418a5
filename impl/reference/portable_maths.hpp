// The functions of docs/portable.md, step by step. Real is float or double.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numbers>

#include "impl/base/portable_constants.hpp"

namespace rngcheck::reference {

/// The bits of the stream that make one value.
template <class Real>
inline constexpr int kWidth = 8 * sizeof(Real);

template <class Real, size_t kTerms>
Real polynomial(const std::array<Real, kTerms>& coefficients, Real x) {
  Real sum = coefficients.back();
  for (size_t power = kTerms - 1; power-- > 0;) sum = std::fma(sum, x, coefficients[power]);
  return sum;
}

/// [0, 1), in equal steps.
template <class Real>
Real half_open_unit(uint64_t x) {
  constexpr int kDigits = std::numeric_limits<Real>::digits;
  return std::ldexp(static_cast<Real>(x >> (kWidth<Real> - kDigits)), -kDigits);
}

/// (0, 1), in steps that get finer towards 0.
template <class Real>
Real open_unit(uint64_t x) {
  const Real step = std::ldexp(Real{1}, -kWidth<Real>);
  const Real below_one = 1 - std::numeric_limits<Real>::epsilon() / 2;
  return std::min(std::fma(static_cast<Real>(x), step, step / 2), below_one);
}

template <class Real, size_t kTerms>
Real logarithm(Real u, const std::array<Real, kTerms>& coefficients) {
  int e = 0;
  Real m = std::frexp(u, &e);
  if (m < std::numbers::sqrt2_v<Real> / 2) {
    m *= 2;
    e -= 1;
  }
  const Real f = m - 1;
  return std::fma(f, polynomial(coefficients, f), static_cast<Real>(e) * std::numbers::ln2_v<Real>);
}

template <class Real>
Real radius(Real u) {
  return std::sqrt(-2 * logarithm(u, detail::Polynomials<Real>::kRadiusLog));
}

/// The cosine and the sine of x / 2^width turns.
template <class Real>
std::array<Real, 2> direction(uint64_t x) {
  const uint64_t quarter_turn = uint64_t{1} << (kWidth<Real> - 2);
  const uint64_t half_turn = 2 * quarter_turn;
  const auto past_middle = static_cast<int64_t>(x % half_turn - quarter_turn);
  const Real y = static_cast<Real>(past_middle) / static_cast<Real>(quarter_turn);
  const Real sine = y * polynomial(detail::Polynomials<Real>::kSine, y * y);
  const Real cosine = polynomial(detail::Polynomials<Real>::kCosine, y * y);
  if (x < half_turn) return {-sine, cosine};
  return {sine, -cosine};
}

/// The standard normal's density.
inline double density(double x) {
  const double exponent = -(x * x) / 2;
  const double twos = std::rint(exponent * std::numbers::log2e);
  const double rest = std::fma(-twos, std::numbers::ln2, exponent);
  double series = 1;
  for (int k = 14; k >= 1; --k) series = std::fma(series, rest / k, 1);
  return std::ldexp(series, static_cast<int>(twos)) * 0x1.9884533d43651p-2;  // 1 / sqrt(2 pi)
}

/// The standard normal's mass between 0 and x, for x in [0, 1).
inline double near_mass(double x) {
  double series = 1;
  for (int k = 16; k >= 1; --k) series = std::fma(series, x * x / (2 * k + 1), 1);
  return density(x) * (x * series);
}

/// The standard normal's mass above x, for x of 1 or more.
inline double far_mass(double x) {
  if (x >= 37) return 0;
  double fraction = x;
  for (int k = 400; k >= 1; --k) fraction = x + k / fraction;
  return density(x) / fraction;
}

/// The mass between 0 and x, with the sign of x.
inline double central_mass(double x) {
  const double distance = std::abs(x);
  return std::copysign(distance < 1 ? near_mass(distance) : 0.5 - far_mass(distance), x);
}

inline double mass_above(double x) { return x >= 1 ? far_mass(x) : 0.5 - central_mass(x); }

/// The standard normal on [a, b].
class Truncation {
 public:
  Truncation(double a, double b)
      : below_(mass_above(-a)), above_(mass_above(b)), from_centre_(central_mass(a)) {
    if (a >= 1) {
      inside_ = mass_above(a) - above_;
    } else if (b <= -1) {
      inside_ = mass_above(-b) - below_;
    } else {
      inside_ = central_mass(b) - from_centre_;
    }
  }

  double quantile(double u) const {
    const double p = std::fma(u, inside_, below_);
    const double q = std::fma(1 - u, inside_, above_);
    const double t = 2 * std::fma(u, inside_, from_centre_);
    const double w = -logarithm(4 * (p * q), detail::Polynomials<double>::kLog);
    const auto& ends = detail::kQuantileEnds;
    const double first_end = ends[1] * ends[1];
    if (w < first_end) return t * polynomial(detail::kQuantile[0], w - first_end / 2);
    const double s = std::sqrt(w);
    const size_t piece = s < ends[2] ? 1 : s < ends[3] ? 2 : 3;
    return t * polynomial(detail::kQuantile[piece], s - (ends[piece] + ends[piece + 1]) / 2);
  }

 private:
  double below_;
  double above_;
  double from_centre_;
  double inside_ = 0;
};

}  // namespace rngcheck::reference
