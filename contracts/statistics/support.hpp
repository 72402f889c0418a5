#pragma once

#include <optional>
#include <string>

#include "contracts/model/subject.hpp"

namespace rngcheck::contracts {

struct Outlier {
  int64_t index;
  /// What the element should have been, such as "in [0, 1)".
  std::string allowed;
};

/// The first element that is NaN or infinite.
std::optional<Outlier> first_not_finite(const Array& array);

/// The first element that the expectation gives no chance. For `Dropout` the inputs were ones.
std::optional<Outlier> first_outside(const Array& array, const Expectation& expectation);

}  // namespace rngcheck::contracts
