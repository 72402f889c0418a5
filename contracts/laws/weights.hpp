// The probabilities of classes, which come from the subject trial by trial.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

namespace rngcheck::contracts {

class WeightTable {
 public:
  WeightTable(int64_t class_count, std::vector<double> rows)
      : classes(class_count), shares(std::move(rows)) {}

  /// For each row and class, the share of the classes before it, as in a sampler that inverts the
  /// CDF.
  const std::vector<double>& before(bool likeliest_first) const;
  std::span<const double> row(size_t index) const {
    return std::span(shares).subspan(index * classes, classes);
  }

  const int64_t classes;
  /// Each row adds up to 1.
  const std::vector<double> shares;

 private:
  mutable std::mutex mutex_;
  mutable std::array<std::vector<double>, 2> before_;
};

/// `weights` has rows of `classes`, which need not add up to 1. A row that equals the one before it
/// is held once, and `row_of` is renumbered to match.
std::shared_ptr<const WeightTable> make_weight_table(int64_t classes,
                                                     std::span<const double> weights,
                                                     std::vector<int64_t>& row_of);

}  // namespace rngcheck::contracts
