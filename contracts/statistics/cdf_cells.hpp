// Cells for any law whose distribution function is known.
#pragma once

#include <functional>
#include <vector>

#include "contracts/model/cells.hpp"
#include "rngcheck/dtype.hpp"

namespace rngcheck::contracts {

/// The chance of each value or a lower one. It takes many at once, as a call of it may be slow.
using Cdf = std::function<std::vector<double>(std::vector<double> values)>;

/// How far a sound kernel may be from a law.
struct Leeway {
  /// In the share below any value. A uniform word is commonly cut to 23 bits.
  double share = 0x1p-22;
  /// Its arithmetic rounds as at this magnitude, or as at `gain` times the value's own.
  double magnitude = 0;
  double gain = 1;
  /// Values underflow this many times sooner than the dtype's.
  double underflow = 1;

  /// How far a value may move. A whole number does only where the dtype has gaps.
  double at(double value, DType dtype, bool is_discrete) const;
};

double largest_finite(DType dtype);

/// A discrete law has whole numbers, and `cdf` gets only those.
Cells cdf_cells(const Cdf& cdf, bool is_discrete, DType dtype, const Leeway& leeway);

}  // namespace rngcheck::contracts
