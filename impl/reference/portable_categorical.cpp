#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numeric>
#include <span>
#include <vector>

#include "impl/base/categorical_backends.hpp"
#include "impl/base/sampling_constants.hpp"
#include "impl/reference/elements.hpp"
#include "impl/reference/portable_words.hpp"

namespace rngcheck::reference {
namespace {

using detail::Lottery;
using Tickets = std::vector<uint64_t>;

float exponential(float exponent) {
  const float d = std::max(exponent, detail::kLeastExponent);
  const auto k = static_cast<float>(std::nearbyint(double{d} * detail::kLog2OfE));
  const float g = std::fma(-k, detail::kLn2Tail, std::fma(-k, detail::kLn2Head, d));
  float series = 0;
  for (size_t i = detail::kExpSeries.size(); i-- > 0;)
    series = std::fma(series, g, detail::kExpSeries[i]);
  return std::ldexp(series, static_cast<int>(k));
}

/// The greatest of some logits, or the power of two at or below the greatest of some weights.
float top_of(std::span<const float> values, bool logits) {
  using Limits = std::numeric_limits<float>;
  const float most = std::ranges::max(values);
  if (logits) return std::max(most, Limits::lowest());
  return std::ldexp(1.F, std::ilogb(std::max(most, Limits::min())));
}

Tickets tickets_of(std::span<const float> group, bool logits) {
  const float top = top_of(group, logits);
  Tickets tickets;
  for (const float value : group) {
    const double level = logits ? exponential(value - top) : 2 * double{value} / top;
    tickets.push_back(static_cast<uint64_t>(std::ldexp(level, detail::kLevelBits)));
  }
  return tickets;
}

int64_t winner(const Tickets& tickets, Words& words) {
  __uint128_t ticket = words.below(std::accumulate(tickets.begin(), tickets.end(), __uint128_t{0}));
  int64_t index = 0;
  for (; ticket >= tickets[index]; ++index) ticket -= tickets[index];
  return index;
}

int64_t draw_class(std::span<const float> row, bool logits, Words words) {
  const float row_top = top_of(row, logits);
  std::vector<Tickets> by_class;
  Tickets by_group;
  for (size_t first = 0; first < row.size(); first += detail::kClassesPerGroup) {
    const auto group =
        row.subspan(first, std::min<size_t>(detail::kClassesPerGroup, row.size() - first));
    const Tickets& own = by_class.emplace_back(tickets_of(group, logits));
    const float top = top_of(group, logits);
    const double worth = logits ? exponential(top - row_top) : double{top} / row_top;
    by_group.push_back(
        static_cast<uint64_t>(static_cast<double>(std::reduce(own.begin(), own.end())) * worth));
  }
  const int64_t group = winner(by_group, words);
  return group * detail::kClassesPerGroup + winner(by_class[group], words);
}

std::vector<float> checked_row(const Lottery& lottery, int64_t row) {
  const float nothing = lottery.logits ? -INFINITY : 0;
  std::vector<float> values;
  for (int64_t index = 0; index < lottery.classes(); ++index) {
    const float value = values.emplace_back(load(lottery.weights, row * lottery.classes() + index));
    if (std::isnan(value) || value < nothing || value == INFINITY)
      lottery.refuse_class(row, index, value);
  }
  if (std::ranges::max(values) == nothing) lottery.refuse_empty_row(row);
  return values;
}

uint64_t number_of(const Tensor& numbers, int64_t row) {
  const uint64_t bits = load_bits(numbers, row);
  return numbers.dtype == DType::i32 ? int64_t{static_cast<int32_t>(bits)} : bits;
}

}  // namespace

void draw_classes(const Lottery& lottery, std::span<int64_t> drawn) {
  for (int64_t row = 0; row < lottery.rows(); ++row) {
    const uint64_t offset = number_of(lottery.offsets, row);
    const Position start{number_of(lottery.seeds, row), offset % 4 * (uint64_t{1} << 62),
                         offset - offset % 4};
    drawn[row] = draw_class(checked_row(lottery, row), lottery.logits, Words(start));
  }
}

}  // namespace rngcheck::reference
