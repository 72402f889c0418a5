#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "rngcheck/dtype.hpp"
#include "rngcheck/law.hpp"

namespace rngcheck::contracts {

/// The number line cut at `edges` into cells, fine in the tails. A sound kernel may round either
/// way and has a limited number of random bits, so each probability is known only within bounds.
struct Cells {
  struct Edge {
    double value;
    /// The probability of a value below this one, and its bounds.
    double below;
    double least;
    double most;
  };

  std::vector<Edge> edges;

  size_t count() const { return edges.size() + 1; }
  double probability(size_t cell) const;
};

/// For `Dropout` the values are 0 for a dropped element and 1 for a kept one.
Cells cells_for(const Law& law, DType dtype);
/// For a uniform on [0, 1) whose probabilities may each be off by `slack`.
Cells unit_cells(double slack);

/// Finds the cells of many values.
class CellFinder {
 public:
  explicit CellFinder(const Cells& cells);
  /// NaN goes to cell 0.
  void find(std::span<const double> values, std::span<uint32_t> cells) const;

 private:
  /// Padded to one less than a power of two.
  std::vector<double> edges_;
  uint32_t last_cell_;
};

}  // namespace rngcheck::contracts
