// Each output element is an index, drawn with the probabilities of its own row. Those come from the
// subject, trial by trial, so this law has no text form but its name.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "contracts/model/expectation.hpp"

namespace rngcheck::contracts {

inline constexpr std::string_view kCategorical = "categorical";

/// `weights` has rows of `classes`, which need not add up to 1. Element i of the output is drawn
/// with the row `row_of[i]`. A row that equals the one before it is held once.
Expected make_categorical(int64_t classes, std::span<const double> weights,
                          std::vector<int64_t> row_of);

}  // namespace rngcheck::contracts
