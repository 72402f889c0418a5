#pragma once

#include <cmath>
#include <initializer_list>

namespace rngcheck::reference {

/// A polynomial from its highest coefficient down, rounding each product and each sum.
template <class Real>
Real horner(Real x, std::initializer_list<double> coefficients) {
  Real sum = 0;
  for (const double coefficient : coefficients) sum = sum * x + static_cast<Real>(coefficient);
  return sum;
}

/// The same with one rounding a step.
template <class Real>
Real fused_horner(Real x, std::initializer_list<double> coefficients) {
  Real sum = 0;
  for (const double coefficient : coefficients) {
    sum = std::fma(sum, x, static_cast<Real>(coefficient));
  }
  return sum;
}

}  // namespace rngcheck::reference
