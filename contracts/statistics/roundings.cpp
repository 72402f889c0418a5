#include "contracts/statistics/roundings.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "contracts/statistics/values.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::contracts {
namespace {

/// NVIDIA's conversions take 8 random bits for formats of a byte or less, and 13 for f16.
constexpr double kCoarseSlack = 0x1p-8;
constexpr double kFineSlack = 0x1p-12;
/// Within this share of a step from the grid, working arithmetic may put an input on either side.
constexpr double kNearTheGrid = 0x1p-10;
constexpr int kFractions = 16;

std::string number(double value) { return rounded(value, 9); }

}  // namespace

/// Sums the elements' tries by sign, and by fraction, exponent and position.
class RoundingTally::Groups {
 public:
  void add(int64_t index, int64_t size, double input, double fraction, bool has_both,
           const Tries& tries) {
    const auto add_to = [&](Kind kind, int value) {
      for (const int sign : {0, input < 0 ? -1 : 1}) {
        Sum& sum = sums_[{has_both, sign, kind, value}];
        sum.tries += tries;
        const double excess = std::abs(tries.successes - tries.expected);
        if (excess >= sum.excess) sum = {sum.tries, excess, index};
      }
    };
    add_to(all, 0);
    add_to(by_fraction, std::min(static_cast<int>(fraction * kFractions), kFractions - 1));
    add_to(by_exponent, std::ilogb(input));
    add_to(by_lane, static_cast<int>(index % 8));
    if (index >= size - size / 16) add_to(at_the_end, 0);
  }

  /// `describe` gets a group's name, whether its elements showed both neighbours, its tries and
  /// its worst element.
  void test(WorstFit& worst, const auto& describe) const {
    for (const auto& entry : sums_) {
      const Sum& sum = entry.second;
      worst.test(sum.tries, [&] {
        return describe(name_of(entry.first), std::get<0>(entry.first), sum.tries, sum.example);
      });
    }
  }

 private:
  enum Kind : uint8_t { all, by_fraction, by_exponent, by_lane, at_the_end };
  using Key = std::tuple<bool, int, Kind, int>;
  struct Sum {
    Tries tries;
    double excess = 0;
    int64_t example = 0;
  };

  static std::string name_of(const Key& key) {
    const auto [has_both, sign, kind, value] = key;
    const std::string inputs =
        cat("the ", sign < 0 ? "negative " : "", sign > 0 ? "positive " : "", "inputs");
    if (kind == by_fraction)
      return cat(inputs, " from ", value, '/', kFractions, " to ", value + 1, '/', kFractions,
                 " of a step");
    if (kind == by_exponent) return cat(inputs, " of size 2^", value, " to 2^", int64_t{value} + 1);
    if (kind == by_lane) return cat(inputs, " at ", value, " modulo 8");
    return kind == at_the_end ? cat(inputs, " in the last sixteenth") : inputs;
  }

  std::map<Key, Sum> sums_;
};

RoundingTally::RoundingTally(Array input, double finest)
    : input_(std::move(input)), elements_(input_.size()), finest_(finest) {
  for (int64_t i = 0; i < std::ssize(elements_); ++i) elements_[i].input = input_.value(i);
}

void RoundingTally::learn(const Array& output) { see(output, false); }

void RoundingTally::count(const Array& output) {
  ++calls_;
  see(output, true);
}

void RoundingTally::see(const Array& output, bool is_counted) {
  for_each_run(output, [&](int64_t first, std::span<const double> values) {
    for (const double value : values) {
      Element& element = elements_[first++];
      const double input = element.input;
      element.gave_nan |= std::isnan(value);
      element.is_exact |= value == input && !is_counted;
      if (!std::islessgreater(value, input)) continue;
      Side& side = value < input ? element.below : element.above;
      if (value != side.learnt) {
        // In this order NaN gives way.
        const double distance = std::abs(value - input);
        if (!(distance >= std::abs(side.nearest - input))) side.nearest = value;
        if (!(distance <= std::abs(side.furthest - input))) side.furthest = value;
        if (!is_counted) side.learnt = side.nearest;
      }
      if (!is_counted) continue;
      const bool is_stray = element.is_exact || (side.is_learnt() && value != side.learnt);
      ++(is_stray ? side.strays : side.hits);
    }
  });
}

void RoundingTally::learn_grid() {
  for (const Element& element : elements_) {
    for (const double value :
         {element.below.learnt, element.above.learnt, element.is_exact ? element.input : NAN}) {
      if (std::isfinite(value)) grid_.push_back(value);
    }
    if (!element.has_both() || !std::isfinite(element.gap())) continue;
    gaps_.emplace_back(std::abs(element.input), element.gap());
    finest_ =
        std::min(finest_, element.gap() / std::max(-element.below.learnt, element.above.learnt));
  }
  if (grid_.empty()) grid_.push_back(0);
  std::ranges::sort(grid_);
  // Where one sign has no outputs, the other tells how far the grid goes.
  if (grid_.front() >= 0) grid_.insert(grid_.begin(), -grid_.back());
  if (grid_.back() <= 0) grid_.push_back(-grid_.front());
  grid_.erase(std::ranges::unique(grid_).begin(), grid_.end());
  std::ranges::sort(gaps_);
  double widest = 0;
  for (auto& [size, gap] : gaps_) gap = widest = std::max(widest, gap);
  is_one_grid_ = std::ranges::none_of(elements_, [&](const Element& element) {
    const double low = std::fmin(element.below.learnt, element.input);
    const auto next = std::ranges::upper_bound(grid_, low);
    return is_judged(element) && next != grid_.end() &&
           *next < std::fmax(element.above.learnt, element.input);
  });
}

bool RoundingTally::is_judged(const Element& element) const {
  return element.input >= grid_.front() && element.input <= grid_.back();
}

double RoundingTally::widest_gap(const Element& element, double seen) const {
  const double size = std::abs(element.input);
  if (is_one_grid_) {
    const double next = seen < element.input
                            ? *std::ranges::lower_bound(grid_, element.input)
                            : *(std::ranges::upper_bound(grid_, element.input) - 1);
    // A few elements may look like one grid by chance.
    const auto end = std::ranges::upper_bound(gaps_, std::pair(size, 0.0));
    return std::max(std::abs(next - seen), end == gaps_.begin() ? 0 : 2 * (end - 1)->second);
  }
  // A block that gave only zeros may have any scale.
  if (seen == 0 || gaps_.empty()) return 2 * std::max(-grid_.front(), grid_.back());
  return 2 * gaps_.back().second * std::max(1.0, size / gaps_.back().first);
}

double RoundingTally::arithmetic_slack() const {
  if (std::isinf(finest_)) return kNearTheGrid;
  const bool is_double = input_.dtype() == DType::f64 && finest_ < 0x1p-16;
  return (is_double ? 0x1p-50 : 0x1p-22) / finest_ + 0x1p-22;
}

std::string RoundingTally::story_of(int64_t index) const {
  const Element& element = elements_[index];
  std::vector<std::string> values;
  for (const double value :
       {element.below.furthest, element.below.nearest, element.is_exact ? element.input : NAN,
        element.above.nearest, element.above.furthest}) {
    if (!std::isnan(value) && (values.empty() || values.back() != number(value)))
      values.push_back(number(value));
  }
  if (element.gave_nan) values.emplace_back("NaN");
  return cat(input_.element_name(index), " is ", describe(input_.dtype(), input_.bits(index)),
             " and gave ", values.size() == 1 ? "only " : "", join(values));
}

std::optional<Failure> RoundingTally::find_third_value() const {
  const double near = std::max(kNearTheGrid, arithmetic_slack());
  for (int64_t i = 0; i < std::ssize(elements_); ++i) {
    const Element& element = elements_[i];
    if (!is_judged(element)) continue;
    const auto is_wrong = [&](const Side& side) {
      const double step = std::abs(side.furthest - side.nearest);
      return std::isinf(side.furthest) ||
             (step > 0 && std::abs(side.nearest - element.input) > near * step);
    };
    if (!element.gave_nan && !is_wrong(element.below) && !is_wrong(element.above)) continue;
    return Failure{cat(story_of(i), ", but may give only the two values around it"),
                   "the noise is wider than one step of the grid there, or a carry goes astray", i};
  }
  return std::nullopt;
}

void RoundingTally::test_strays(WorstFit& worst) const {
  const auto test = [&](const Tries& tries, int64_t example) {
    worst.test(tries, [&] {
      return Failure{
          cat(tries.text("roundings move an input that is on the grid"), ": ", story_of(example)),
          "the noise can be a whole step, or is compared with <= for <", example};
    });
  };
  Tries all;
  std::pair<int32_t, int64_t> most;
  for (int64_t i = 0; i < std::ssize(elements_); ++i) {
    if (!is_judged(elements_[i])) continue;
    const int32_t strays = elements_[i].below.strays + elements_[i].above.strays;
    const Tries own = Tries::of(calls_, strays, 0, arithmetic_slack());
    test(own, i);
    all += own;
    most = std::max(most, {strays, i});
  }
  test(all, most.second);
}

void RoundingTally::test_bias(WorstFit& worst) {
  // An 8-bit integer has steps of more than 2^-7 of its values, and bf16 of no more.
  const double slack = (finest_ > 0x1p-7 ? kCoarseSlack : kFineSlack) + arithmetic_slack();
  const auto describe = [&](const std::string& group, bool has_both, const Tries& tries,
                            int64_t example) {
    return Failure{
        cat("among ", group, has_both ? ", " : " that had given one value, ",
            tries.text(has_both ? "roundings go away from zero" : "later roundings give another"),
            has_both ? "" : " or more", "; ", story_of(example)),
        has_both ? "the noise has too few bits or the wrong range, or the sum is rounded to nearest"
                 : "the noise is too small for the grid there, or such inputs get none",
        example};
  };
  Groups groups;
  for (int64_t i = 0, size = std::ssize(elements_); i < size; ++i) {
    const Element& element = elements_[i];
    saturated_ += std::isfinite(element.input) && !is_judged(element) ? 1 : 0;
    if (!is_judged(element) || element.is_exact) continue;
    const bool has_both = element.has_both();
    // The side that is counted: the one away from zero, or else the one that has not been seen.
    const bool counts_above = has_both ? element.input > 0 : element.below.is_learnt();
    const double from = (counts_above ? element.below : element.above).learnt;
    const Side& counted = counts_above ? element.above : element.below;
    const double chance =
        std::abs(element.input - from) / (has_both ? element.gap() : widest_gap(element, from));
    Tries tries = Tries::of(calls_, counted.hits + counted.strays, std::min(chance, 1.0), slack);
    if (!has_both) tries.most = tries.count;
    informative_ += has_both || tries.least > 0 ? 1 : 0;
    groups.add(i, size, element.input, chance, has_both, tries);
    worst.test(tries, [&] { return describe("the calls for one input", has_both, tries, i); });
  }
  groups.test(worst, describe);
}

std::optional<Failure> RoundingTally::judge(double alpha) {
  learn_grid();
  if (auto failure = find_third_value()) return failure;
  WorstFit worst;
  test_strays(worst);
  test_bias(worst);
  return worst.failure(alpha);
}

}  // namespace rngcheck::contracts
