// The algorithms behind libstdc++'s uniform and normal distributions, which the Linux builds of
// Paddle and MXNet use. They are spelled out because other standard libraries differ.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace rngcheck::reference {

template <class Real, class Engine>
inline constexpr int kCanonicalWords = sizeof(Real) > sizeof(typename Engine::Word) ? 2 : 1;

/// [0, 1), from one word or from two, the first least significant.
template <class Real, class Engine>
Real canonical(Engine& engine) {
  constexpr Real kWordScale = sizeof(typename Engine::Word) == 4 ? 0x1p-32 : 0x1p-64;
  Real unit = static_cast<Real>(engine()) * kWordScale;
  if constexpr (kCanonicalWords<Real, Engine> == 2) {
    unit = (unit + static_cast<Real>(engine())) * kWordScale;
  }
  return std::min(unit, 1 - std::numeric_limits<Real>::epsilon() / 2);
}

/// Marsaglia's polar method: two standard normals, in the order that they are given out.
template <class Real, class Engine>
std::array<Real, 2> polar_normals(Engine& engine) {
  while (true) {
    const Real x = 2 * canonical<Real>(engine) - 1;
    const Real y = 2 * canonical<Real>(engine) - 1;
    const Real square = x * x + y * y;
    if (square > 1 || square == 0) continue;
    const Real scale = std::sqrt(-2 * std::log(square) / square);
    return {y * scale, x * scale};
  }
}

}  // namespace rngcheck::reference
