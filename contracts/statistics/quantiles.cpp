#include "contracts/statistics/quantiles.hpp"

#include <algorithm>
#include <numeric>

namespace rngcheck::contracts {

Quantiles::Quantiles(Categorical rows, bool by_probability)
    : rows_(std::move(rows)), before_(rows_.probabilities.size()) {
  std::vector<int64_t> order;
  for (size_t first = 0; first < before_.size(); first += rows_.classes) {
    const std::span row(&rows_.probabilities[first], rows_.classes);
    const double total = std::accumulate(row.begin(), row.end(), 0.0);
    // A top-k sampler gives most classes no share, and those need no sorting.
    order.clear();
    for (int64_t i = 0; i < rows_.classes; ++i) {
      if (row[i] > 0) order.push_back(i);
    }
    if (by_probability)
      std::ranges::stable_sort(order, std::greater{}, [&](int64_t i) { return row[i]; });
    double sum = 0;
    for (const int64_t i : order) {
      before_[first + i] = sum;
      sum += row[i] /= total;
    }
  }
}

double Quantiles::at(int64_t row, double index, double fraction) const {
  // In this order NaN goes to class 0. An index out of bounds is for `range` to report.
  const double bounded = std::min(std::max(0.0, index), static_cast<double>(rows_.classes - 1));
  const int64_t entry = row * rows_.classes + static_cast<int64_t>(bounded);
  return before_[entry] + fraction * rows_.probabilities[entry];
}

}  // namespace rngcheck::contracts
