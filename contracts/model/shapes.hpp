#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "contracts/model/trial.hpp"

namespace rngcheck::contracts {

/// The extents that one axis may have: `choices` if there are any, else the range.
struct Axis {
  std::vector<int64_t> choices;
  int64_t multiple = 1;
  int64_t least = 1;
  int64_t most = INT64_MAX;

  /// The greatest allowed extent up to `wanted`, or else the least of all.
  int64_t fit(int64_t wanted) const;
};

/// The shapes that a subject takes. Sweeps and shrinking stay inside them.
struct Shapes {
  std::vector<Axis> axes = {Axis{}};
  /// It has one axis, and takes those elements in a tensor of any rank.
  bool any_rank = false;

  const Axis& axis(size_t index) const { return axes.at(any_rank ? 0 : index); }
  /// An allowed shape of about `n` elements. Neighbouring sizes get different inner extents.
  Shape near(int64_t n) const;
  bool allows(const Shape& shape) const;
};

}  // namespace rngcheck::contracts
