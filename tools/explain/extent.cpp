#include "tools/explain/extent.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

#include "impl/profiles/standard_ops.hpp"
#include "tools/explain/by_law.hpp"

namespace rngcheck::explain {
namespace {

/// Goes on with `next`, which stands for the values of `data` from `extent.length` on.
void extend(Extent& extent, const Array& data, const Array& next, std::optional<double> terms) {
  const bool same_dtype = data.dtype() == next.dtype();
  const int64_t count = std::min(next.size(), data.size() - extent.length);
  for (int64_t i = 0; i < count; ++i, ++extent.length) {
    if (same_dtype && data.bits(extent.length) == next.bits(i)) continue;
    const double value = data.value(extent.length);
    if (!same_dtype && value == next.value(i)) continue;
    if (!terms) return;
    const double size = std::max(std::abs(value), *terms);
    const double allowed =
        std::max(rounding_allowance(data.dtype(), size), rounding_allowance(next.dtype(), size));
    if (!(std::abs(value - next.value(i)) <= allowed)) return;
    if (extent.inexact++ == 0) extent.first_inexact = extent.length;
  }
}

}  // namespace

double rounding_allowance(DType dtype, double size) {
  // In the wide dtypes it also covers another implementation of the sine and the logarithm.
  return (size_of(dtype) == 2 ? 2 : 32) * spacing_at(dtype, size);
}

std::optional<double> term_size(const Origin& origin) {
  if (origin.op().definition == &detail::permutation_op()) return std::nullopt;
  const auto larger = [](double one, double other) {
    return std::max(std::abs(one), std::abs(other));
  };
  return by_law<std::optional<double>>(
      origin.law(), [&](Uniform range) { return larger(range.low, range.high); },
      [&](Normal normal) { return larger(normal.mean, normal.std); },
      [&](TruncatedNormal cut) { return larger(cut.mean, cut.std); },
      [](Exponential exponential) { return 1 / std::abs(exponential.rate); },
      [](DiscreteLaw auto) { return std::nullopt; });
}

Extent common_extent(const Array& first, const Array& second, std::optional<double> terms) {
  Extent extent;
  extend(extent, first, second, terms);
  return extent;
}

Extent extent_of(const Origin& origin, const Array& data) {
  constexpr int64_t kChunk = 1 << 13;
  const auto generator = generator_at(origin);
  HostCall call(*generator, origin.request);
  Extent extent;
  for (int64_t first = 0; first < data.size() && extent.length == first; first += kChunk) {
    extend(extent, data, call.part(first, std::min(kChunk, data.size() - first)),
           term_size(origin));
  }
  return extent;
}

}  // namespace rngcheck::explain
