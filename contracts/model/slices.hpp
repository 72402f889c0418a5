// Views of an array by some of its axes, which are given in rising order.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "contracts/model/array.hpp"

namespace rngcheck::contracts {

/// Index 0 along each of the axes, which keep an extent of 1.
Array first_along(const Array& array, std::span<const int> axes);
/// Each element replaced by that of `first_along`.
Array spread_along(const Array& array, std::span<const int> axes);
/// A matrix with a row for each slice: the elements that differ only along the axes.
Array by_slices(const Array& array, std::span<const int> axes);
/// These indices of the first axis, in this order.
Array take_rows(const Array& array, std::span<const int64_t> rows);

}  // namespace rngcheck::contracts
