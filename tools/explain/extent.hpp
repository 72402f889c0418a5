// How far two sequences of values agree.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include "tools/explain/origin.hpp"

namespace rngcheck::explain {

struct Extent {
  /// So many values from the start are equal, or differ only by rounding.
  int64_t length = 0;
  /// How many of those are not equal, and the first that is not.
  int64_t inexact = 0;
  int64_t first_inexact = 0;

  /// Longer is better, and then more exact.
  std::pair<int64_t, int64_t> merit() const { return {length, -inexact}; }
};

/// How far rounding alone can move a value that was computed from terms of this size.
double rounding_allowance(DType dtype, double size);

/// The size of the terms that the op adds up; nothing if its values are not continuous.
std::optional<double> term_size(const Origin& origin);

/// Of two arrays whose dtypes may differ. With no `terms`, only equal values agree.
Extent common_extent(const Array& first, const Array& second, std::optional<double> terms);

/// Of `data` and the call's output, which it makes in bounded memory.
Extent extent_of(const Origin& origin, const Array& data);

}  // namespace rngcheck::explain
