#include "contracts/statistics/cells.hpp"
#include "contracts/support/vectorised.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numbers>
#include <span>
#include <utility>
#include <vector>

namespace rngcheck::contracts {
namespace {

/// A uniform word is commonly cut to 23 or 24 bits, and a mask's threshold to 16.
constexpr double kWordSlack = 0x1p-22;
constexpr double kThresholdSlack = 0x1p-15;

/// A small probability may not be off by as much as a large one.
double relative_slack(double below, double least, double most) {
  return std::min(most, least + std::min(below, 1 - below) / 8);
}

Cells cut(const Continuous& law, DType dtype, double least_slack, double most_slack) {
  Cells cells;
  for (const double level : levels()) {
    double low = law.from;
    double high = law.to;
    for (int step = 0; step < 48; ++step) {
      const double middle = low / 2 + high / 2;
      (law.cdf(middle) < level ? low : high) = middle;
    }
    const DType working = dtype == DType::f64 ? DType::f64 : DType::f32;
    const double rounding = std::max(spacing_at(dtype, high), law.grid) +
                            4 * spacing_at(working, std::max(std::abs(high), law.magnitude));
    const double slack = relative_slack(level, least_slack, most_slack);
    add_edge(cells, high, law.cdf(high), law.cdf(high - rounding) - slack,
             law.cdf(high + rounding) + slack);
  }
  return cells;
}

/// A binary search for all values at once, a level at a time, has no branch to mispredict.
RNGCHECK_VECTORISED void search(std::span<const double> edges, std::span<const double> values,
                                uint32_t* __restrict cells) {
  std::fill_n(cells, values.size(), 0);
  for (auto step = static_cast<uint32_t>((edges.size() + 1) / 2); step > 0; step /= 2) {
    const double* const middles = &edges[step - 1];
    for (size_t i = 0; i < values.size(); ++i)
      cells[i] += step * static_cast<uint32_t>(values[i] >= middles[static_cast<int>(cells[i])]);
  }
}

}  // namespace

std::vector<double> levels() {
  constexpr int kInnerCells = 128;
  constexpr int kTailCells = 9;
  std::vector<double> all(kInnerCells);
  // Off the binary fractions, where output with too few bits would fit perfectly.
  for (int i = 0; i < kInnerCells; ++i) all[i] = (i + 0.3 + 0.003 * i) / kInnerCells;
  for (int i = 0; i < kTailCells; ++i) {
    const double tail = 1e-3 / std::pow(2.5, i);
    all.insert(all.end(), {tail, 1 - tail});
  }
  std::ranges::sort(all);
  return all;
}

void add_edge(Cells& cells, double value, double below, double least, double most) {
  if (!cells.edges.empty() && value <= cells.edges.back().value) return;
  cells.edges.push_back({value, below, std::max(least, 0.0), std::min(most, 1.0)});
}

Continuous normal_between(double mean, double deviation, double low, double high) {
  const double from = std::max(low, std::min(mean, high) - 9 * deviation);
  const double to = std::min(high, std::max(mean, low) + 9 * deviation);
  const auto cdf = [=](double x) -> double {
    if (x <= from || x >= to) return x <= from ? 0 : 1;
    const auto z = [&](long double value) {
      return (value - mean) / deviation / std::numbers::sqrt2_v<long double>;
    };
    // Each form keeps its digits in one region: above the mean, below it, and across it.
    const auto mass = [&](double end) {
      if (z(from) > 1) return std::erfc(z(from)) - std::erfc(z(end));
      if (z(to) < -1) return std::erfc(-z(end)) - std::erfc(-z(from));
      return std::erf(z(end)) - std::erf(z(from));
    };
    return static_cast<double>(mass(x) / mass(to));
  };
  return {cdf, from, to, std::abs(mean)};
}

std::pair<double, double> likely_normals(double mean, double deviation, double low, double high,
                                         double chance) {
  // Beyond z the tail is below exp(-z^2 / 2), and from a bound z0 on it falls at least as fast as
  // exp(-(z^2 - z0^2) / 2). A range that holds little of the normal is narrower than this anyway.
  const double nearest = (std::clamp(mean, low, high) - mean) / deviation;
  const double reach = deviation * std::sqrt(nearest * nearest - 2 * std::log(chance / 4));
  return {std::max(low, mean - reach), std::min(high, mean + reach)};
}

Cells integer_cells(double low, double high, double count) {
  // Values are compared as f64, which rounds integers past 2^53.
  const double spacing = spacing_at(DType::f64, std::max(std::abs(low), std::abs(high)));
  const double slack = kWordSlack + (spacing > 0.5 ? 4 * spacing / count : 0);
  Cells cells;
  for (const double level : levels()) {
    const double values_below = std::ceil(level * count);
    const double below = values_below / count;
    if (below < 1) add_edge(cells, low + values_below, below, below - slack, below + slack);
  }
  return cells;
}

Cells mask_cells(double zeros) {
  Cells cells;
  const double slack = relative_slack(zeros, kWordSlack, kThresholdSlack);
  add_edge(cells, 0.5, zeros, zeros - slack, zeros + slack);
  return cells;
}

Cells continuous_cells(const Continuous& law, DType dtype) {
  return cut(law, dtype, kWordSlack, kWordSlack);
}

Cells unit_cells(double least_slack, double most_slack) {
  const auto cdf = [](double x) { return std::clamp(x, 0.0, 1.0); };
  return cut({cdf, 0, 1, 1, spacing_at(DType::f64, 1)}, DType::f64, least_slack, most_slack);
}

CellFinder::CellFinder(const Cells& cells)
    : edges_(std::bit_ceil(cells.count()) - 1, INFINITY),
      last_cell_(static_cast<uint32_t>(cells.edges.size())) {
  std::ranges::transform(cells.edges, edges_.begin(), &Cells::Edge::value);
}

void CellFinder::find(std::span<const double> values, std::span<uint32_t> cells) const {
  search(edges_, values, cells.data());
  for (uint32_t& cell : cells) cell = std::min(cell, last_cell_);
}

}  // namespace rngcheck::contracts
