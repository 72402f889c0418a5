// Whether a subject has only a handful of different outputs.
#pragma once

#include <cstdint>
#include <functional>

#include "contracts/model/array.hpp"

namespace rngcheck::contracts {

int64_t count_differing(ArrayView first, ArrayView second);

uint64_t hash_of(const Array& array);

struct Variety {
  int64_t draws = 0;
  int64_t distinct = 0;
  /// In how many elements the draws differ, taken in pairs.
  double mean_differing = 0;
  /// The outputs that came just once. Their share estimates that of the ones which never came.
  int64_t singles = 0;

  /// Outputs of independent elements that differ in m places on average are equal with probability
  /// at most exp(-m). This holds if they recur more than that allows, with a chance below `alpha`.
  bool is_too_small(double alpha) const;
};

/// `next` gives independent outputs, each valid until the next. `draws` is even.
Variety measure_variety(int64_t draws, const std::function<const Array&()>& next);

}  // namespace rngcheck::contracts
