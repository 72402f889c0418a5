#include "contracts/laws/arrangement.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "contracts/laws/law_form.hpp"
#include "contracts/laws/weights.hpp"
#include "contracts/model/not_covered.hpp"
#include "contracts/statistics/arrangements.hpp"
#include "contracts/statistics/support.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::contracts {
namespace {

int64_t length_of(const Array& output) {
  return output.operand.shape.empty() ? 1 : output.operand.shape.back();
}

/// An index out of bounds is for `first_outside` to report.
void for_each_row(const Array& output, int64_t classes, const auto& visit) {
  std::vector<int64_t> picks(output.size());
  for_each_run(output, [&](int64_t first, std::span<const double> values) {
    // In this order NaN goes to class 0.
    for (const double value : values)
      picks[first++] =
          static_cast<int64_t>(std::min(std::max(0.0, value), static_cast<double>(classes - 1)));
  });
  const int64_t length = length_of(output);
  for (int64_t first = 0; first < std::ssize(picks); first += length)
    visit(first / length, std::span<const int64_t>(picks).subspan(first, length));
}

/// The position of a pick that has come before.
std::optional<int64_t> first_repeat(std::span<const int64_t> picks, int64_t classes) {
  const bool is_sparse = classes > 64 * std::ssize(picks);
  std::vector<int64_t> sorted(picks.begin(), is_sparse ? picks.end() : picks.begin());
  std::ranges::sort(sorted);
  std::vector<bool> seen(is_sparse ? picks.size() : classes);
  for (int64_t k = 0; k < std::ssize(picks); ++k) {
    const int64_t slot =
        is_sparse ? std::ranges::lower_bound(sorted, picks[k]) - sorted.begin() : picks[k];
    if (seen[slot]) return k;
    seen[slot] = true;
  }
  return std::nullopt;
}

class ArrangementLaw : public Expectation {
 public:
  using Expectation::Expectation;

  std::optional<Outlier> first_outside(const Array& output) const override {
    const int64_t length = length_of(output);
    const int64_t count = classes(length);
    std::optional<Outlier> outlier = first_not_integer_in(output, 0, count);
    if (outlier) return outlier;
    for_each_row(output, count, [&](int64_t row, std::span<const int64_t> picks) {
      if (const auto k = outlier ? std::nullopt : first_repeat(picks, count)) {
        outlier = {row * length + *k, "an index that its row does not hold yet",
                   "it draws with replacement, a swap races or loses an element, or the dtype "
                   "cannot hold every index"};
      }
      const Line weights = line(row, length, false);
      for (int64_t k = 0; k < length && !outlier && !weights.is_even(); ++k) {
        if (weights.share(picks[k]) == 0)
          outlier = {row * length + k, "an index whose weight is not zero", "a masked class wins"};
      }
    });
    return outlier;
  }

  Rarity rarity(DType /*dtype*/) const override { return {most_picks() > 1 ? 0.5 : 0, 0.25}; }
  Judging judging() const override { return Judging::by_row; }

  std::optional<Failure> judge(Draws& draws) const override {
    constexpr int64_t kLeastPicks = 200;
    std::optional<ArrangementTally> tally;
    int64_t total = 0;
    for (int64_t call = 0; call < draws.calls; ++call) {
      const Array& output = draws.next();
      if (const auto outlier = first_outside(output)) {
        return Failure{cat(output.element_name(outlier->index), " is ",
                           output.value(outlier->index), ", but must be ", outlier->allowed),
                       outlier->cause, outlier->index};
      }
      const int64_t length = length_of(output);
      if (output.size() == 0 || classes(length) < 2)
        throw DoesNotApply("there is nothing to choose");
      if (!tally)
        tally.emplace(length, is_shared() ? std::optional(line(0, length, false)) : std::nullopt,
                      ~draws.seed);
      for_each_row(output, classes(length), [&](int64_t row, std::span<const int64_t> picks) {
        tally->add(picks, line(row, length, false), line(row, length, true), row,
                   (row + 1) * length == output.size());
      });
      total += output.size();
    }
    if (total < kLeastPicks) throw TooLittleData("there are too few values to judge");
    std::optional<Failure> failure = tally->judge(draws.alpha);
    if (failure) failure->cause = usual_cause();
    return failure;
  }

  std::optional<Array> noise(const Array& output, uint64_t turn) const override {
    const int64_t length = length_of(output);
    Array places({cat("the place of ", output.operand.name), DType::f32, output.operand.shape});
    Urn urn;
    for_each_row(output, classes(length), [&](int64_t row, std::span<const int64_t> picks) {
      const Line weights = line(row, length, turn % 2 == 1);
      // Sorting random keys leaves them in the inverse, and swapping from the end in the reverse.
      std::vector<int64_t> order(picks.begin(), picks.end());
      if (weights.is_even() && turn % 3 == 1) std::ranges::reverse(order);
      if (weights.is_even() && turn % 3 == 2 && weights.classes == length)
        order = inverse_of(picks);
      urn.fill(weights, order);
      for (int64_t k = 0; k < length; ++k) {
        places.set_value(row * length + k, urn.place(order[k], urn.before(order[k]), 0, 0.5));
        urn.take(order[k]);
      }
    });
    return places;
  }

 protected:
  virtual int64_t classes(int64_t length) const = 0;
  virtual Line line(int64_t /*row*/, int64_t length, bool /*likeliest_first*/) const {
    return {classes(length)};
  }
  /// All rows have the same line.
  virtual bool is_shared() const { return true; }
  virtual const char* usual_cause() const {
    return "a swap draws from the wrong range, sorted keys tie, it mixes only within blocks, or it "
           "comes from a small family, such as a * i + b";
  }
};

class PermutationLaw final : public ArrangementLaw {
 public:
  using ArrangementLaw::ArrangementLaw;

 private:
  int64_t classes(int64_t length) const override { return length; }
};

class SampleLaw final : public ArrangementLaw {
 public:
  SampleLaw(std::string law, Params values) : ArrangementLaw(std::move(law), std::move(values)) {
    if (n_ < 1 || n_ > int64_t{1} << 52) refuse("the expected n must be from 1 to 2^52, not ", n_);
  }

  int64_t most_picks() const override { return n_; }

 private:
  int64_t classes(int64_t length) const override {
    if (length > n_)
      refuse("sample:", n_, " has too few indices for a last axis of ", length, " distinct ones");
    return n_;
  }

  int64_t n_ = integer_param(params, "n");
};

class WithoutReplacementLaw final : public ArrangementLaw {
 public:
  WithoutReplacementLaw(std::shared_ptr<const WeightTable> table, std::vector<int64_t> row_of)
      : ArrangementLaw(std::string(kWithoutReplacement), {}),
        table_(std::move(table)),
        row_of_(std::move(row_of)) {}

  bool is_tied_to_places() const override { return true; }
  /// With very uneven weights it hardly varies.
  Rarity rarity(DType /*dtype*/) const override { return {0.5, 0}; }

 private:
  int64_t classes(int64_t /*length*/) const override { return table_->classes; }
  Line line(int64_t row, int64_t /*length*/, bool likeliest_first) const override {
    const int64_t first = row_of_.at(row) * table_->classes;
    return {table_->classes, &table_->before(likeliest_first)[first], &table_->shares[first]};
  }
  bool is_shared() const override { return std::ssize(table_->shares) == table_->classes; }
  const char* usual_cause() const override {
    return "the picks share their noise, the weights are not scaled anew after each, or the picks "
           "are not in the order of their drawing";
  }

  std::shared_ptr<const WeightTable> table_;
  std::vector<int64_t> row_of_;
};

}  // namespace

LawForm permutation_law() {
  return {.name = "permutation",
          .description = "the last axis holds its indices, in any order",
          .make = make_expectation<PermutationLaw>};
}

LawForm sample_law() {
  return {.name = "sample",
          .description = "the last axis holds distinct indices below N, in any order",
          .params = {"n"},
          .make = make_expectation<SampleLaw>};
}

Expected make_without_replacement(int64_t classes, std::span<const double> weights,
                                  std::vector<int64_t> row_of, int64_t picks) {
  auto table = make_weight_table(classes, weights, row_of);
  for (size_t row = 0; row < table->shares.size() / classes; ++row) {
    const int64_t possible = classes - std::ranges::count(table->row(row), 0.0);
    if (possible < picks)
      refuse("a row of weights has ", possible, " above 0, too few for ", picks, " distinct picks");
  }
  return std::make_shared<WithoutReplacementLaw>(std::move(table), std::move(row_of));
}

}  // namespace rngcheck::contracts
