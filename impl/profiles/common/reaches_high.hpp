#pragma once

#include "rngcheck/profile.hpp"

namespace rngcheck::detail {

/// Declares that `uniform` can round up to `high`, with an example where it does so once in 128
/// draws: bounds that have only 64 values of the dtype between them.
inline void declare_reaches_high(OpInfo& uniform) {
  const double low = 1 / (64 * spacing_at(uniform.dtype, 1));
  uniform.examples.push_back({{"low", low}, {"high", low + 1}});
  uniform.flaws.push_back({"range", "A value can round up to high, and nothing corrects it."});
}

}  // namespace rngcheck::detail
