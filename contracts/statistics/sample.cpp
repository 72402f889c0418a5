#include "contracts/statistics/sample.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <span>
#include <vector>

#include "contracts/device/values.hpp"
#include "contracts/statistics/values.hpp"
#include "contracts/support/mix.hpp"
#include "contracts/support/vectorised.hpp"

namespace rngcheck::contracts {
namespace {

template <class Element>
[[gnu::always_inline]] inline void fold(const std::byte* from, std::span<uint32_t> keys) {
  uint32_t* __restrict const to = keys.data();
  for (size_t i = 0, size = keys.size(); i < size; ++i) {
    Element element;
    std::memcpy(&element, from + i * sizeof(Element), sizeof(Element));
    to[i] = static_cast<uint32_t>(sizeof(Element) > 4 ? mix(element) : element);
  }
}

RNGCHECK_VECTORISED void fold_all(const std::byte* from, int width, std::span<uint32_t> keys) {
  if (width == 1) fold<uint8_t>(from, keys);
  if (width == 2) fold<uint16_t>(from, keys);
  if (width == 4) fold<uint32_t>(from, keys);
  if (width == 8) fold<uint64_t>(from, keys);
}

Array pick(ArrayView array, std::span<const int64_t> indices) {
  if (array.is_on_gpu) return device::pick(array, indices);
  Array picked({"", array.dtype(), {std::ssize(indices)}});
  const int width = size_of(array.dtype());
  for (size_t i = 0; i < indices.size(); ++i)
    std::memcpy(&picked.bytes[i * width], array.data + indices[i] * width, width);
  return picked;
}

std::vector<double> finite_subsample(ArrayView array) {
  constexpr int64_t kMost = 512;
  const int64_t size = array.size();
  std::vector<int64_t> indices(std::min(size, kMost));
  for (int64_t i = 0; i < std::ssize(indices); ++i)
    indices[i] = size <= kMost ? i : static_cast<int64_t>(mix(i) % size);
  std::vector<double> values;
  for_each_run(pick(array, indices), [&](int64_t, std::span<const double> run) {
    std::ranges::copy_if(run, std::back_inserter(values),
                         [](double value) { return std::isfinite(value); });
  });
  std::ranges::sort(values);
  return values;
}

RNGCHECK_VECTORISED void look_up(const ScoreTable& table, std::span<const double> values,
                                 int8_t* __restrict scores) {
  // The bins come first, in a loop that is vectorised.
  for (size_t i = 0; i < values.size(); ++i) scores[i] = static_cast<int8_t>(table.bin(values[i]));
  for (size_t i = 0; i < values.size(); ++i)
    scores[i] = table.scores[static_cast<uint8_t>(scores[i])];
}

}  // namespace

void take_keys(ArrayView array, Scratch<uint32_t>& keys) {
  keys.resize(array.size());
  fold_all(array.data, size_of(array.dtype()), keys);
}

Scorer::Scorer(ArrayView pilot) {
  constexpr size_t kBins = ScoreTable::kBins;
  std::vector<double> values = finite_subsample(pilot);
  if (values.empty()) values.push_back(0);
  const double low = values[values.size() / 100];
  const double high = values[values.size() - 1 - values.size() / 100];
  // Nearly constant output gets a middle bin so narrow that any other value falls outside it.
  const double half_width = high > low ? (high / 2 - low / 2) * 1.05 : std::abs(low) * 1e-6 + 1e-30;
  table_.origin = low / 2 + high / 2 - half_width;
  table_.bins_per_unit = kBins / 2.0 / half_width;

  std::vector<double> counts(kBins);
  for (const double value : values) ++counts[table_.bin(value)];
  double below = 0;
  for (size_t i = 0; i < kBins; ++i) {
    const double rank = (2 * below + counts[i]) / static_cast<double>(values.size()) - 1;
    below += counts[i];
    // The even part sees values that share only a magnitude, such as a reused Box-Muller radius.
    table_.scores[i] =
        static_cast<int8_t>(std::lround(39 * (rank + 0.6 * (2 * std::abs(rank) - 1))));
  }
}

void Scorer::score(ArrayView array, Scratch<int8_t>& scores) const {
  scores.resize(array.size());
  for_each_run(array, [&](int64_t first, std::span<const double> values) {
    look_up(table_, values, &scores[first]);
  });
}

}  // namespace rngcheck::contracts
