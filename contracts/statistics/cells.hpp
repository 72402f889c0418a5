#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "contracts/model/cells.hpp"
#include "rngcheck/dtype.hpp"

namespace rngcheck::contracts {

struct Continuous {
  std::function<double(double)> cdf;
  /// All but a negligible part of the mass is between these.
  double from;
  double to;
  /// The magnitude at which the kernel's working arithmetic rounds.
  double magnitude;
  /// How far values may move whatever their own size.
  double grid = 0;
};

/// A normal that is cut off at bounds, which may be infinite.
Continuous normal_between(double mean, double deviation, double low, double high);

/// The values outside these two have less than `chance` between them.
std::pair<double, double> likely_normals(double mean, double deviation, double low, double high,
                                         double chance);

/// The shares that the edges of cells should have below them.
std::vector<double> levels();
/// Unless it is no higher than the last.
void add_edge(Cells& cells, double value, double below, double least, double most);

Cells continuous_cells(const Continuous& law, DType dtype);
/// For a uniform on [0, 1). The share beyond an edge may be off by `least_slack` and an eighth of
/// itself, but by no more than `most_slack`.
Cells unit_cells(double least_slack, double most_slack);
/// For the `count` equally likely integers in [low, high).
Cells integer_cells(double low, double high, double count);
/// For values that are 0 with this probability, and else 1.
Cells mask_cells(double zeros);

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
