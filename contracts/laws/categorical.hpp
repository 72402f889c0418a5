// Each output element is an index, drawn with the probabilities of its own row. Those come from the
// subject, trial by trial, so this law has no text form but its name.
#pragma once

#include <string_view>
#include <vector>

#include "contracts/model/expectation.hpp"

namespace rngcheck::contracts {

inline constexpr std::string_view kCategorical = "categorical";

/// `probabilities` has a row of `classes` for each element. A row need not add up to 1.
Expected make_categorical(int64_t classes, std::vector<double> probabilities);

}  // namespace rngcheck::contracts
