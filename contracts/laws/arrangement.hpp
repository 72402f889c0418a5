// The laws whose last axis holds distinct indices: permutations, and samples without replacement.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "contracts/model/expectation.hpp"

namespace rngcheck::contracts {

inline constexpr std::string_view kWithoutReplacement = "without-replacement";

/// As `make_categorical`, but row i of the output is drawn with the weights `row_of[i]`. Refuses
/// weights with fewer than `picks` classes that can be drawn.
Expected make_without_replacement(int64_t classes, std::span<const double> weights,
                                  std::vector<int64_t> row_of, int64_t picks);

}  // namespace rngcheck::contracts
