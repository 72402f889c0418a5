#include "contracts/statistics/variety.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <functional>
#include <map>
#include <ranges>
#include <string_view>

#include "contracts/calling/kept.hpp"
#include "contracts/device/values.hpp"
#include "contracts/statistics/fit.hpp"

namespace rngcheck::contracts {
namespace {

template <class Element>
int64_t count_differing_as(ArrayView first, ArrayView second) {
  int64_t count = 0;
  for (int64_t at = 0, end = std::min(first.bytes, second.bytes); at < end; at += sizeof(Element)) {
    Element one;
    Element other;
    std::memcpy(&one, first.data + at, sizeof(Element));
    std::memcpy(&other, second.data + at, sizeof(Element));
    count += one != other;
  }
  return count;
}

}  // namespace

int64_t count_differing(ArrayView first, ArrayView second) {
  if (first.is_on_gpu && second.is_on_gpu) return device::count_differing(first, second);
  if (first.is_on_gpu || second.is_on_gpu) return count_differing(fetch(first), fetch(second));
  switch (size_of(first.dtype())) {
    case 1:
      return count_differing_as<uint8_t>(first, second);
    case 2:
      return count_differing_as<uint16_t>(first, second);
    case 4:
      return count_differing_as<uint32_t>(first, second);
    default:
      return count_differing_as<uint64_t>(first, second);
  }
}

uint64_t hash_of(const Array& array) {
  return std::hash<std::string_view>{}(
      {reinterpret_cast<const char*>(array.bytes.data()), array.bytes.size()});
}

bool Variety::is_too_small(double alpha) const {
  // An engine with 32 bits of state may give one output twice, and that is no handful.
  constexpr int64_t kLeastRecurrences = 8;
  if (draws - distinct < kLeastRecurrences) return false;
  const auto all = static_cast<double>(draws);
  // Chernoff's bound, with half of alpha.
  const double least_mean =
      mean_differing - std::sqrt(2 * mean_differing * std::log(2 / alpha) / (all / 2));
  // By Cauchy and Schwarz, that many outputs have at most this much probability between them.
  const double recurrence = std::sqrt(static_cast<double>(distinct) * std::exp(-least_mean));
  return all * binomial_tail(draws - distinct, draws, recurrence) <= alpha / 2;
}

Variety measure_variety(int64_t draws, const std::function<const Array&()>& next) {
  std::map<uint64_t, int64_t> counts;
  int64_t differing = 0;
  for (int64_t pair = 0; pair < draws / 2; ++pair) {
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): the next call overwrites it.
    const Array first = next();
    const Array& second = next();
    ++counts[hash_of(first)];
    ++counts[hash_of(second)];
    differing += count_differing(first, second);
  }
  return {draws, std::ssize(counts),
          2 * static_cast<double>(differing) / static_cast<double>(draws),
          std::ranges::count(std::views::values(counts), 1)};
}

}  // namespace rngcheck::contracts
