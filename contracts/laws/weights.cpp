#include "contracts/laws/weights.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <memory>
#include <mutex>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace rngcheck::contracts {

const std::vector<double>& WeightTable::before(bool likeliest_first) const {
  const std::scoped_lock lock(mutex_);
  std::vector<double>& sums = before_.at(likeliest_first ? 1 : 0);
  if (!sums.empty()) return sums;
  sums.resize(shares.size());
  std::vector<int64_t> order;
  for (int64_t first = 0; first < std::ssize(shares); first += classes) {
    // A top-k sampler gives most classes no share, and those need no sorting.
    order.clear();
    for (int64_t i = first; i < first + classes; ++i) {
      if (shares[i] > 0) order.push_back(i);
    }
    if (likeliest_first)
      std::ranges::stable_sort(order, std::greater{}, [&](int64_t i) { return shares[i]; });
    double sum = 0;
    for (const int64_t i : order) sums[i] = std::exchange(sum, sum + shares[i]);
  }
  return sums;
}

std::shared_ptr<const WeightTable> make_weight_table(int64_t classes,
                                                     std::span<const double> weights,
                                                     std::vector<int64_t>& row_of) {
  std::vector<double> shares;
  std::vector<int64_t> held_as;
  for (size_t first = 0; first < weights.size(); first += classes) {
    const std::span row = weights.subspan(first, classes);
    if (first == 0 || !std::ranges::equal(row, weights.subspan(first - classes, classes))) {
      const double total = std::accumulate(row.begin(), row.end(), 0.0);
      for (const double weight : row) shares.push_back(weight / total);
    }
    held_as.push_back(std::ssize(shares) / classes - 1);
  }
  for (int64_t& row : row_of) row = held_as.at(row);

  if (std::ssize(shares) != classes)
    return std::make_shared<WeightTable>(classes, std::move(shares));
  // Trial after trial has the same row, and a vocabulary takes long to sort.
  thread_local std::shared_ptr<const WeightTable> shared_row;
  if (!shared_row || shared_row->shares != shares)
    shared_row = std::make_shared<WeightTable>(classes, std::move(shares));
  return shared_row;
}

}  // namespace rngcheck::contracts
