#include "contracts/statistics/sample.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "contracts/statistics/values.hpp"
#include "contracts/support/mix.hpp"

namespace rngcheck::contracts {
namespace {

constexpr size_t kBins = 256;

template <class Element>
void fold(const Bytes& bytes, std::vector<uint32_t>& keys) {
  keys.resize(bytes.size() / sizeof(Element));
  const std::byte* const from = bytes.data();
  uint32_t* const to = keys.data();
  for (size_t i = 0, size = keys.size(); i < size; ++i) {
    Element element;
    std::memcpy(&element, from + i * sizeof(Element), sizeof(Element));
    to[i] = static_cast<uint32_t>(sizeof(Element) > 4 ? mix(element) : element);
  }
}

std::vector<double> finite_subsample(const Array& array) {
  constexpr int64_t kMost = 512;
  const int64_t size = array.size();
  std::vector<double> values;
  for (int64_t i = 0; i < std::min(size, kMost); ++i) {
    const double value = array.value(size <= kMost ? i : static_cast<int64_t>(mix(i) % size));
    if (std::isfinite(value)) values.push_back(value);
  }
  std::ranges::sort(values);
  return values;
}

}  // namespace

void take_keys(const Array& array, std::vector<uint32_t>& keys) {
  switch (size_of(array.dtype())) {
    case 1:
      return fold<uint8_t>(array.bytes, keys);
    case 2:
      return fold<uint16_t>(array.bytes, keys);
    case 4:
      return fold<uint32_t>(array.bytes, keys);
    default:
      return fold<uint64_t>(array.bytes, keys);
  }
}

Scorer::Scorer(const Array& pilot) : table_(kBins) {
  std::vector<double> values = finite_subsample(pilot);
  if (values.empty()) values.push_back(0);
  const double low = values[values.size() / 100];
  const double high = values[values.size() - 1 - values.size() / 100];
  // Nearly constant output gets a middle bin so narrow that any other value falls outside it.
  const double half_width = high > low ? (high / 2 - low / 2) * 1.05 : std::abs(low) * 1e-6 + 1e-30;
  origin_ = low / 2 + high / 2 - half_width;
  bins_per_unit_ = kBins / 2.0 / half_width;

  std::vector<double> counts(kBins);
  for (const double value : values) ++counts[bin(value)];
  double below = 0;
  for (size_t i = 0; i < kBins; ++i) {
    const double rank = (2 * below + counts[i]) / static_cast<double>(values.size()) - 1;
    below += counts[i];
    // The even part sees values that share only a magnitude, such as a reused Box-Muller radius.
    table_[i] = static_cast<int8_t>(std::lround(39 * (rank + 0.6 * (2 * std::abs(rank) - 1))));
  }
}

size_t Scorer::bin(double value) const {
  const double position = (value - origin_) * bins_per_unit_;
  // In this order NaN goes to bin 0.
  return static_cast<int>(std::min(std::max(0.0, position), kBins - 1.0));
}

void Scorer::score(const Array& array, std::vector<int8_t>& scores) const {
  scores.resize(array.size());
  for_each_run(array, [&](int64_t first, std::span<const double> values) {
    // Bins first: a store through int8_t could alias the members and keep this loop scalar.
    std::vector<int32_t> bins(values.size());
    std::ranges::transform(values, bins.begin(), [this](double value) { return bin(value); });
    std::ranges::transform(bins, &scores[first],
                           [table = table_.data()](int32_t i) { return table[i]; });
  });
}

}  // namespace rngcheck::contracts
