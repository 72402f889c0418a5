#include "contracts/statistics/cdf_cells.hpp"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "contracts/statistics/cells.hpp"

namespace rngcheck::contracts {
namespace {

/// Doubles in order, so that bisection finds 1e-300 as exactly as 1.
int64_t ordinal_of(double value) {
  const auto magnitude = std::bit_cast<int64_t>(std::abs(value));
  return value < 0 ? -magnitude : magnitude;
}

double value_at(int64_t ordinal) {
  return ordinal < 0 ? -std::bit_cast<double>(-ordinal) : std::bit_cast<double>(ordinal);
}

/// For each level, the least value at which `cdf` reaches it.
std::vector<double> quantiles(const Cdf& cdf, const std::vector<double>& wanted) {
  // Some functions sum a term for each whole number, so they are asked no further out than needed.
  double from = -1;
  double to = 1;
  while (from > -DBL_MAX / 2 && cdf({from}).front() >= wanted.front()) from *= 2;
  while (to < DBL_MAX / 2 && cdf({to}).front() < wanted.back()) to *= 2;
  std::vector<int64_t> low(wanted.size(), ordinal_of(from));
  std::vector<int64_t> high(wanted.size(), ordinal_of(to));
  std::vector<double> values(wanted.size());
  for (int step = 0; step < 64; ++step) {
    for (size_t i = 0; i < values.size(); ++i) values[i] = value_at(std::midpoint(high[i], low[i]));
    const std::vector<double> shares = cdf(values);
    for (size_t i = 0; i < values.size(); ++i)
      (shares[i] < wanted[i] ? low : high)[i] = ordinal_of(values[i]);
  }
  std::ranges::transform(high, values.begin(), value_at);
  return values;
}

}  // namespace

double Leeway::at(double value, DType dtype, bool is_discrete) const {
  const double spacing = spacing_at(dtype, value);
  // Integers are compared as f64.
  if (is_discrete) {
    const double gap = std::max(spacing, spacing_at(DType::f64, value));
    return gap > 1 ? gap : 0;
  }
  const bool is_double = dtype == DType::f64;
  const double working =
      spacing_at(is_double ? DType::f64 : DType::f32, std::max(gain * std::abs(value), magnitude));
  // What underflows may become 0, or the least normal number.
  return spacing + 4 * working + 2 * underflow * (is_double ? DBL_MIN : double{FLT_MIN});
}

double largest_finite(DType dtype) {
  return is_float(dtype) ? value_of(dtype, bits_of(dtype, INFINITY) - 1) : 0x1p64;
}

Cells cdf_cells(const Cdf& cdf, bool is_discrete, DType dtype, const Leeway& leeway) {
  const Cdf at_or_below = [&](std::vector<double> values) {
    for (double& value : values) value = is_discrete ? std::floor(value) : value;
    return cdf(std::move(values));
  };
  std::vector<double> edges;
  for (const double quantile : quantiles(at_or_below, levels())) {
    // Further out, values overflow.
    if (std::abs(quantile) >= largest_finite(dtype) / 2) continue;
    edges.push_back(quantile + 0.0);
    if (is_discrete) edges.push_back(quantile + 1);  // A likely value gets a cell of its own.
  }
  if (edges.empty()) edges.push_back(0);
  std::ranges::sort(edges);
  std::vector<double> asked;
  for (const double edge : edges) {
    const double rounding = leeway.at(edge, dtype, is_discrete);
    const double last_below = is_discrete ? edge - 1 : edge;
    asked.insert(asked.end(), {last_below, last_below - rounding, last_below + rounding});
  }
  const std::vector<double> shares = at_or_below(asked);
  Cells cells;
  for (size_t i = 0; i < edges.size(); ++i) {
    add_edge(cells, edges[i], shares[3 * i], shares[3 * i + 1] - leeway.share,
             shares[3 * i + 2] + leeway.share);
  }
  return cells;
}

}  // namespace rngcheck::contracts
