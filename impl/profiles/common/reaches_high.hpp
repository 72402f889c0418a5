#pragma once

#include "rngcheck/profile.hpp"

namespace rngcheck::detail {

/// Bounds that have only 64 values of the dtype between them, so that a uniform rounds up to `high`
/// once in 128 draws.
inline Params narrow_range(DType dtype) {
  const double low = 1 / (64 * spacing_at(dtype, 1));
  return {{"low", low}, {"high", low + 1}};
}

/// Declares that nothing keeps `uniform` from doing so.
inline void declare_reaches_high(OpInfo& uniform) {
  uniform.examples.push_back(narrow_range(uniform.dtype));
  uniform.flaws.push_back({"range", "A value can round up to high, and nothing corrects it."});
}

}  // namespace rngcheck::detail
