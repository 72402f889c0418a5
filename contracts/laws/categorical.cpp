#include "contracts/laws/categorical.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "contracts/laws/weights.hpp"
#include "contracts/statistics/cells.hpp"
#include "contracts/statistics/support.hpp"

namespace rngcheck::contracts {
namespace {

/// A kernel works out its probabilities in f32 or less. A long running sum is off by the least
/// slack even at its ends.
constexpr double kLeastSlack = 0x1p-16;
constexpr double kMostSlack = 2e-4;

class CategoricalLaw final : public Expectation {
 public:
  CategoricalLaw(std::shared_ptr<const WeightTable> table, std::vector<int64_t> row_of)
      : Expectation(std::string(kCategorical), {}),
        table_(std::move(table)),
        row_of_(std::make_shared<const std::vector<int64_t>>(std::move(row_of))) {}

  std::optional<Outlier> first_outside(const Array& output) const override {
    return first_unlikely(output, 0);
  }

  std::optional<Outlier> first_unlikely(const Array& output, double chance) const override {
    const int64_t classes = table_->classes;
    if (auto outlier = first_not_integer_in(output, 0, classes)) {
      outlier->cause = "the search runs past the last class when rounding leaves the sum short";
      return outlier;
    }
    std::optional<Outlier> outlier;
    for_each_run(output, [&](int64_t first, std::span<const double> drawn) {
      for (int64_t i = 0; i < std::ssize(drawn) && !outlier; ++i) {
        const double share = table_->row((*row_of_)[first + i])[static_cast<size_t>(drawn[i])];
        if (share * static_cast<double>(classes) > chance) continue;
        outlier = {first + i,
                   share == 0 ? "an index whose probability is not zero"
                              : cat("a likelier index: its probability is ", rounded(share)),
                   "a masked class wins: its noise is infinite or NaN when a uniform is exactly 0 "
                   "or 1, the search compares with >= for >, or the mask is not applied"};
      }
    });
    return outlier;
  }

  Rarity rarity(DType /*dtype*/) const override {
    const std::vector<double> uses = row_uses();
    double sum = 0;
    for (size_t row = 0; row < uses.size(); ++row)
      sum += uses[row] * (1 - std::ranges::max(table_->row(row)));
    const double share = sum / static_cast<double>(std::max<size_t>(row_of_->size(), 1));
    return {share, std::max(0.0, share * 7 / 8 - kLeastSlack)};
  }

  Cells cells(DType /*dtype*/) const override { return unit_cells(kLeastSlack, kMostSlack); }

  bool varies_by_position() const override { return true; }

  QuantileOf quantiles(bool likeliest_first) const override {
    return [table = table_, row_of = row_of_, before = table_->before(likeliest_first).data()](
               int64_t element, double index, double fraction) {
      // In this order NaN goes to class 0. An index out of bounds is for `range` to report.
      const double bounded =
          std::min(std::max(0.0, index), static_cast<double>(table->classes - 1));
      const int64_t entry = (*row_of)[element] * table->classes + static_cast<int64_t>(bounded);
      return before[entry] + fraction * table->shares[entry];
    };
  }

  /// Indices suit a sampler that adds noise to each class, and the two orders of quantiles one that
  /// inverts the CDF, with or without sorting.
  std::optional<Array> noise(const Array& indices, uint64_t turn) const override {
    if (turn % 3 == 0) return std::nullopt;
    const QuantileOf quantile_of = quantiles(turn % 3 == 2);
    Array places(
        {cat("the quantile of ", indices.operand.name), DType::f32, indices.operand.shape});
    for (int64_t i = 0, size = indices.size(); i < size; ++i)
      places.set_value(i, quantile_of(i, indices.value(i), 0.5));
    return places;
  }

  std::vector<double> class_counts() const override {
    const std::vector<double> uses = row_uses();
    std::vector<double> counts(table_->classes);
    for (size_t row = 0; row < uses.size(); ++row) {
      std::ranges::transform(counts, table_->row(row), counts.begin(),
                             [&](double count, double share) { return count + uses[row] * share; });
    }
    return counts;
  }

 private:
  std::vector<double> row_uses() const {
    std::vector<double> uses(table_->shares.size() / table_->classes);
    for (const int64_t row : *row_of_) ++uses[row];
    return uses;
  }

  std::shared_ptr<const WeightTable> table_;
  std::shared_ptr<const std::vector<int64_t>> row_of_;
};

}  // namespace

Expected make_categorical(int64_t classes, std::span<const double> weights,
                          std::vector<int64_t> row_of) {
  auto table = make_weight_table(classes, weights, row_of);
  return std::make_shared<CategoricalLaw>(std::move(table), std::move(row_of));
}

}  // namespace rngcheck::contracts
