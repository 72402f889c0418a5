#pragma once

#include <cmath>
#include <initializer_list>

namespace rngcheck::reference {

/// A polynomial from its highest coefficient down, rounding each product and each sum.
template <class Real, class List = std::initializer_list<double>>
Real horner(Real x, const List& coefficients) {
  Real sum = 0;
  for (const double coefficient : coefficients) sum = sum * x + static_cast<Real>(coefficient);
  return sum;
}

/// The same with one rounding a step.
template <class Real, class List = std::initializer_list<double>>
Real fused_horner(Real x, const List& coefficients) {
  Real sum = 0;
  for (const double coefficient : coefficients) {
    sum = std::fma(sum, x, static_cast<Real>(coefficient));
  }
  return sum;
}

}  // namespace rngcheck::reference
