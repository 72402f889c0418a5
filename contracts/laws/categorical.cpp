#include "contracts/laws/categorical.hpp"

#include <algorithm>
#include <numeric>

#include "contracts/statistics/cells.hpp"
#include "contracts/statistics/support.hpp"

namespace rngcheck::contracts {
namespace {

/// A kernel works out its probabilities in f32 or less.
constexpr double kSlack = 2e-4;

/// Lays each row's classes out on [0, 1), each as wide as its probability, as a sampler that
/// inverts the CDF does.
class Quantiles {
 public:
  Quantiles(int64_t classes, std::vector<double> probabilities, bool likeliest_first)
      : classes_(classes), shares_(std::move(probabilities)), before_(shares_.size()) {
    std::vector<int64_t> order;
    for (size_t first = 0; first < before_.size(); first += classes_) {
      const std::span row(&shares_[first], classes_);
      const double total = std::accumulate(row.begin(), row.end(), 0.0);
      // A top-k sampler gives most classes no share, and those need no sorting.
      order.clear();
      for (int64_t i = 0; i < classes_; ++i) {
        if (row[i] > 0) order.push_back(i);
      }
      if (likeliest_first)
        std::ranges::stable_sort(order, std::greater{}, [&](int64_t i) { return row[i]; });
      double sum = 0;
      for (const int64_t i : order) {
        before_[first + i] = sum;
        sum += row[i] /= total;
      }
    }
  }

  double operator()(int64_t row, double index, double fraction) const {
    // In this order NaN goes to class 0. An index out of bounds is for `range` to report.
    const double bounded = std::min(std::max(0.0, index), static_cast<double>(classes_ - 1));
    const int64_t entry = row * classes_ + static_cast<int64_t>(bounded);
    return before_[entry] + fraction * shares_[entry];
  }

 private:
  int64_t classes_;
  /// Each row adds up to 1.
  std::vector<double> shares_;
  /// For each row and class, the share of the classes before it.
  std::vector<double> before_;
};

class CategoricalLaw final : public Expectation {
 public:
  CategoricalLaw(int64_t classes, std::vector<double> probabilities)
      : Expectation(std::string(kCategorical), {}),
        classes_(classes),
        probabilities_(std::move(probabilities)) {}

  std::optional<Outlier> first_outside(const Array& output) const override {
    if (auto outlier = first_not_integer_in(output, 0, classes_)) return outlier;
    for (int64_t row = 0, size = output.size(); row < size; ++row) {
      if (probabilities_[row * classes_ + static_cast<int64_t>(output.value(row))] <= 0) {
        return Outlier{row, "an index whose probability is not zero"};
      }
    }
    return std::nullopt;
  }

  Cells cells(DType /*dtype*/) const override { return unit_cells(kSlack); }

  bool varies_by_position() const override { return true; }

  QuantileOf quantiles(bool likeliest_first) const override {
    return Quantiles(classes_, probabilities_, likeliest_first);
  }

 private:
  int64_t classes_;
  std::vector<double> probabilities_;
};

}  // namespace

Expected make_categorical(int64_t classes, std::vector<double> probabilities) {
  return std::make_shared<CategoricalLaw>(classes, std::move(probabilities));
}

}  // namespace rngcheck::contracts
