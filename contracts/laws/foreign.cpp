#include "contracts/laws/foreign.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "contracts/laws/cdf_law.hpp"
#include "contracts/model/not_covered.hpp"
#include "contracts/statistics/cells.hpp"
#include "contracts/statistics/group_fit.hpp"
#include "contracts/statistics/support.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::contracts {
namespace {

/// Nothing is known of its arithmetic, and its uniform may have as few bits as the dtype.
Leeway leeway_for(DType dtype) {
  return {.share = std::max(0x1p-20, spacing_at(dtype, 1)), .gain = 2, .underflow = 1 << 10};
}

class SameEverywhere final : public CdfLaw {
 public:
  explicit SameEverywhere(ForeignLaw law) : CdfLaw(law.name, {}), law_(std::move(law)) {}

 private:
  Support support() const override {
    return {law_.lows.front(), law_.highs.front(), law_.is_discrete};
  }
  Leeway leeway(DType dtype) const override { return leeway_for(dtype); }
  double cdf(double value) const override { return law_.cdf({value}).front(); }
  std::vector<double> cdf_of_all(std::vector<double> values) const override {
    return law_.cdf(std::move(values));
  }
  // Far out, its function may have no digits left.
  double lower_tail(double /*value*/) const override { return 1; }
  double upper_tail(double /*value*/) const override { return 1; }

  ForeignLaw law_;
};

/// Each value's quantile in its own distribution is uniform.
class ByPosition final : public Expectation {
 public:
  explicit ByPosition(ForeignLaw law) : Expectation(law.name, {}), law_(std::move(law)) {}

  std::optional<Outlier> first_outside(const Array& output) const override {
    for (int64_t i = 0, size = output.size(); i < size; ++i) {
      const double value = output.value(i);
      const double low = law_.lows[i];
      const double high = law_.highs[i];
      const bool is_inside =
          (value >= low && value <= high) || (value >= roundings_of(low, output.dtype()).first &&
                                              value <= roundings_of(high, output.dtype()).second);
      if (is_inside && std::isfinite(value) && (!law_.is_discrete || value == std::floor(value)))
        continue;
      return Outlier{
          i, cat(law_.is_discrete ? "a whole number" : "finite", " in [", low, ", ", high, ']')};
    }
    return std::nullopt;
  }

  Rarity rarity(DType /*dtype*/) const override { return {0.5, 0}; }
  Judging judging() const override { return Judging::by_element; }
  bool is_tied_to_places() const override { return true; }

  std::optional<Failure> judge(Draws& draws) const override {
    const int64_t size = std::ssize(law_.lows);
    if (size * draws.calls < 200) throw TooLittleData("there are too few values to judge");
    const Array* output = &draws.next();
    const double slack = leeway_for(output->dtype()).share;
    const Cells cells = unit_cells(slack, slack);
    const int64_t columns = output->operand.shape.back();
    std::vector<GroupCounts> groups = groups_for(cells, columns);
    std::mt19937_64 random(~draws.seed);
    for (int64_t call = 0; call < draws.calls; ++call) {
      if (call > 0) output = &draws.next();
      const Placed placed = place(*output, CellFinder(cells), random);
      for (int64_t i = 0; i < size; ++i) {
        for (const int64_t group : {int64_t{0}, 1 + i % kLanes, 1 + kLanes + i * kParts / size,
                                    1 + kLanes + kParts + i % columns * kParts / columns}) {
          ++groups[group].counts[placed.cells[i]];
          for (uint32_t edge = placed.lowest[i]; edge < placed.highest[i]; ++edge)
            ++groups[group].straddles[edge];
        }
      }
    }
    WorstFit worst;
    for (const GroupCounts& group : groups) worst.test(cells, group);
    std::optional<Failure> failure = worst.failure(draws.alpha);
    if (failure) {
      failure->seen += "; a value here is the element's quantile in its own distribution";
      failure->cause =
          "an element gets another's parameters, or the code for some range of them is off";
    }
    return failure;
  }

 private:
  static constexpr int64_t kLanes = 8;
  static constexpr int64_t kParts = 16;

  /// The cell of each quantile, and the furthest that rounding may have moved it from.
  struct Placed {
    std::vector<uint32_t> cells;
    std::vector<uint32_t> lowest;
    std::vector<uint32_t> highest;
  };

  static std::vector<GroupCounts> groups_for(const Cells& cells, int64_t columns) {
    std::vector<GroupCounts> groups = {{"all elements", cells}};
    for (int64_t lane = 0; lane < kLanes; ++lane)
      groups.emplace_back(cat("the elements at ", lane, " modulo ", kLanes), cells);
    for (int64_t part = 0; part < kParts; ++part)
      groups.emplace_back(cat("part ", part + 1, " of ", kParts, " of each call"), cells);
    for (int64_t part = 0; part < kParts; ++part) {
      groups.emplace_back(cat("the elements from ", (part * columns + kParts - 1) / kParts, " to ",
                              ((part + 1) * columns - 1) / kParts, " of the last axis"),
                          cells);
    }
    return groups;
  }

  Placed place(const Array& output, const CellFinder& finder, std::mt19937_64& random) const {
    const size_t size = law_.lows.size();
    const Leeway leeway = leeway_for(output.dtype());
    std::vector<double> from(size);
    std::vector<double> to(size);
    std::vector<bool> is_rounded(size);
    for (size_t i = 0; i < size; ++i) {
      const double value = output.value(static_cast<int64_t>(i));
      const double rounding = leeway.at(value, output.dtype(), law_.is_discrete);
      from[i] = value - rounding - (law_.is_discrete ? 1 : 0);
      to[i] = value + rounding;
      is_rounded[i] = rounding > 0;
    }
    from = law_.cdf(std::move(from));
    to = law_.cdf(std::move(to));
    // A random point within the value's share of [0, 1) is uniform, even for a discrete law.
    std::vector<double> quantiles(size);
    for (size_t i = 0; i < size; ++i) {
      quantiles[i] = std::lerp(from[i], to[i], static_cast<double>(random() >> 11) * 0x1p-53);
      if (!is_rounded[i]) from[i] = to[i];
    }
    const std::vector<uint32_t> blank(size);
    Placed placed{blank, blank, blank};
    finder.find(quantiles, placed.cells);
    finder.find(from, placed.lowest);
    finder.find(to, placed.highest);
    return placed;
  }

  ForeignLaw law_;
};

}  // namespace

Expected make_foreign(ForeignLaw law) {
  if (law.lows.size() == 1) return std::make_shared<SameEverywhere>(std::move(law));
  return std::make_shared<ByPosition>(std::move(law));
}

}  // namespace rngcheck::contracts
