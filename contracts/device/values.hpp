// Passes over arrays on the GPU. Each waits once, so the arrays may be overwritten next.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "contracts/device/memory.hpp"
#include "contracts/model/array.hpp"

namespace rngcheck::contracts::device {

struct Move {
  std::byte* to;
  const std::byte* from;
  int64_t bytes;
};

/// Many short copies within the GPU, for the price of a few.
void gather(std::span<const Move> moves);

/// They have one dtype and size.
int64_t count_differing(ArrayView first, ArrayView second);

/// The elements at those indices, flat.
Array pick(ArrayView array, std::span<const int64_t> indices);

/// A few values that stand for all: of the finite ones the least and the greatest of each sign, and
/// one that is no whole number; and zero, each infinity and NaN if they occur. The arrays, at
/// least one, have one dtype.
Array extremes(std::span<const ArrayView> arrays);

inline constexpr int64_t kLanes = 8;
inline constexpr int64_t kMostCells = 1024;

/// A row of counts by cell for each group of positions.
struct CellCounts {
  /// The lanes come first.
  enum Row { last_sixteenth = kLanes, first_element, last_element, rows };

  std::vector<int64_t> counts;

  std::span<const int64_t> row(int64_t index) const {
    return std::span(counts).subspan(index * counts.size() / rows, counts.size() / rows);
  }
};

/// A value's cell is the number of edges that are not above it. `as_mask` takes all but 0 for 1.
CellCounts count_cells(std::span<const ArrayView> arrays, const Buffer<double>& edges,
                       bool as_mask);

}  // namespace rngcheck::contracts::device
