// The inverse error function by Wichura's PPND16 (Applied Statistics algorithm AS 241), with the
// published coefficients scaled by sqrt 2 and the roundings of Paddle's CPU kernel.
#pragma once

#include <cmath>
#include <limits>
#include <numbers>

#include "impl/reference/horner.hpp"

namespace rngcheck::reference {

template <class Real>
Real ppnd16_centre(Real x) {
  const auto r = static_cast<Real>(0.180625 - 0.25 * x * x);
  return x *
         horner(r,
                {8.8709406962545514830200e2, 1.1819493347062294404278e4, 2.3782041382114385731252e4,
                 1.6235862515167575384252e4, 4.8548868893843886794648e3, 6.9706266534389598238465e2,
                 4.7072688112383978012285e1, 1.1975323115670912564578}) /
         horner(r, {5.2264952788528545610e3, 2.8729085735721942674e4, 3.9307895800092710610e4,
                    2.1213794301586595867e4, 5.3941960214247511077e3, 6.8718700749205790830e2,
                    4.2313330701600911252e1, 1});
}

template <class Real>
Real ppnd16_shoulder(Real r) {
  return horner(r, {7.74545014278341407640e-4, 2.27238449892691845833e-2, 2.41780725177450611770e-1,
                    1.27045825245236838258, 3.64784832476320460504, 5.76949722146069140550,
                    4.63033784615654529590, 1.42343711074968357734}) /
         horner(r, {1.4859850019840355905497876e-9, 7.7441459065157709165577218e-4,
                    2.1494160384252876777097297e-2, 2.0945065210512749128288442e-1,
                    9.7547832001787427186894837e-1, 2.3707661626024532365971225,
                    2.9036514445419946173133295, std::numbers::sqrt2});
}

template <class Real>
Real ppnd16_tail(Real r) {
  return horner(r, {2.01033439929228813265e-7, 2.71155556874348757815e-5, 1.24266094738807843860e-3,
                    2.65321895265761230930e-2, 2.96560571828504891230e-1, 1.78482653991729133580,
                    5.46378491116411436990, 6.65790464350110377720}) /
         horner(r, {2.891024605872965461538222e-15, 2.010321207683943062279931e-7,
                    2.611088405080593625138020e-5, 1.112800997078859844711555e-3,
                    2.103693768272068968719679e-2, 1.936480946950659106176712e-1,
                    8.482908416595164588112026e-1, std::numbers::sqrt2});
}

/// For `x` in [-1, 1].
template <class Real>
Real ppnd16_erfinv(Real x) {
  const double size = std::abs(x);
  if (size >= 1) return std::copysign(std::numeric_limits<Real>::infinity(), x);
  if (size <= 0.85) return ppnd16_centre(x);
  const auto r = static_cast<Real>(std::sqrt(std::numbers::ln2_v<Real> - std::log(1 - size)));
  return std::copysign(r <= 5 ? ppnd16_shoulder<Real>(r - 1.6) : ppnd16_tail<Real>(r - 5.0), x);
}

}  // namespace rngcheck::reference
