#include "contracts/statistics/cells.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <numbers>

namespace rngcheck::contracts {
namespace {

/// A uniform word is commonly cut to 23 or 24 bits, and a mask's threshold to 16.
constexpr double kWordSlack = 0x1p-22;
constexpr double kThresholdSlack = 0x1p-15;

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

Cells cut(const Continuous& law, DType dtype, double slack) {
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
    add_edge(cells, high, law.cdf(high), law.cdf(high - rounding) - slack,
             law.cdf(high + rounding) + slack);
  }
  return cells;
}

Continuous continuous(const Uniform& law, DType dtype) {
  const auto cdf = [law](double x) {
    return std::clamp((x / 2 - law.low / 2) / (law.high / 2 - law.low / 2), 0.0, 1.0);
  };
  const double magnitude = std::max(std::abs(law.low), std::abs(law.high));
  // A sound uniform may take only as many bits as the dtype has, which spaces it evenly.
  const double grid = (law.high / 2 - law.low / 2) * 2 * spacing_at(dtype, 1);
  return {cdf, law.low, law.high, magnitude, std::max(grid, spacing_at(dtype, magnitude))};
}

Continuous continuous(const TruncatedNormal& law, DType /*dtype*/) {
  const double from = std::max(law.low, std::min(law.mean, law.high) - 9 * law.std);
  const double to = std::min(law.high, std::max(law.mean, law.low) + 9 * law.std);
  const auto cdf = [law, from, to](double x) -> double {
    if (x <= from || x >= to) return x <= from ? 0 : 1;
    const auto z = [&](long double value) {
      return (value - law.mean) / law.std / std::numbers::sqrt2_v<long double>;
    };
    // Each form keeps its digits in one region: above the mean, below it, and across it.
    const auto mass = [&](double end) {
      if (z(from) > 1) return std::erfc(z(from)) - std::erfc(z(end));
      if (z(to) < -1) return std::erfc(-z(end)) - std::erfc(-z(from));
      return std::erf(z(end)) - std::erf(z(from));
    };
    return static_cast<double>(mass(x) / mass(to));
  };
  return {cdf, from, to, std::abs(law.mean)};
}

Continuous continuous(const Normal& law, DType dtype) {
  return continuous(TruncatedNormal{law.mean, law.std, -INFINITY, INFINITY}, dtype);
}

Continuous continuous(const Exponential& law, DType /*dtype*/) {
  const auto cdf = [law](double x) { return -std::expm1(-law.rate * std::max(x, 0.0)); };
  return {cdf, 0, 40 / law.rate, 1 / law.rate};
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
  add_edge(cells, 0.5, zeros, zeros - kThresholdSlack, zeros + kThresholdSlack);
  return cells;
}

struct CellMaker {
  DType dtype;

  Cells operator()(const Bernoulli& law) const { return mask_cells(1 - law.p); }
  Cells operator()(const Dropout& law) const { return mask_cells(law.p); }
  Cells operator()(const Bits& /*law*/) const {
    const double count = std::ldexp(1.0, 8 * size_of(dtype));
    const double low = std::min(0.0, value_of(dtype, uint64_t{1} << (8 * size_of(dtype) - 1)));
    return integer_cells(low, low + count, count);
  }
  Cells operator()(const Randint& law) const {
    const uint64_t count = static_cast<uint64_t>(law.high) - static_cast<uint64_t>(law.low);
    return integer_cells(static_cast<double>(law.low), static_cast<double>(law.high),
                         static_cast<double>(count));
  }
  Cells operator()(const auto& law) const { return cut(continuous(law, dtype), dtype, kWordSlack); }
};

}  // namespace

double Cells::probability(size_t cell) const {
  return (cell < edges.size() ? edges[cell].below : 1) - (cell > 0 ? edges[cell - 1].below : 0);
}

Cells cells_for(const Law& law, DType dtype) { return std::visit(CellMaker{dtype}, law); }

Cells unit_cells(double slack) { return cut(continuous(Uniform{}, DType::f64), DType::f64, slack); }

CellFinder::CellFinder(const Cells& cells)
    : edges_(std::bit_ceil(cells.count()) - 1, INFINITY),
      last_cell_(static_cast<uint32_t>(cells.edges.size())) {
  std::ranges::transform(cells.edges, edges_.begin(), &Cells::Edge::value);
}

void CellFinder::find(std::span<const double> values, std::span<uint32_t> cells) const {
  // A binary search for all values at once, a level at a time, has no branch to mispredict.
  std::ranges::fill(cells, 0);
  for (auto step = static_cast<uint32_t>((edges_.size() + 1) / 2); step > 0; step /= 2) {
    const double* const middles = &edges_[step - 1];
    for (size_t i = 0; i < values.size(); ++i) {
      cells[i] += step * static_cast<uint32_t>(values[i] >= middles[cells[i]]);
    }
  }
  for (uint32_t& cell : cells) cell = std::min(cell, last_cell_);
}

}  // namespace rngcheck::contracts
