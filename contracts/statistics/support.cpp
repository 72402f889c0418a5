#include "contracts/statistics/support.hpp"
#include "contracts/support/vectorised.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <utility>

namespace rngcheck::contracts {
namespace {

RNGCHECK_VECTORISED bool are_between(std::span<const double> values, double least, double most) {
  int64_t inside = 0;
  for (const double value : values) inside += (value >= least) & (value <= most);
  return inside == std::ssize(values);
}

}  // namespace

std::optional<Outlier> first_not_between(const Array& array, double least, double most,
                                         const std::string& allowed) {
  bool are_all = true;
  for_each_run(array, [&](int64_t, std::span<const double> values) {
    are_all = are_all && are_between(values, least, most);
  });
  if (are_all) return std::nullopt;
  return first_unless(array, allowed,
                      [=](double value) { return (value >= least) & (value <= most); });
}

std::optional<Outlier> first_not_likely(const Expectation& law, const Array& array,
                                        std::pair<double, double> bounds) {
  const auto [least, most] = bounds;
  // Nearly always this one pass is all, as the bounds lie inside the support.
  if (!first_not_between(array, least, most, "")) return std::nullopt;
  if (auto outlier = law.first_outside(array)) return outlier;
  const double magnitude = std::max(std::abs(least), std::abs(most));
  const double rounding =
      2 * spacing_at(array.dtype(), magnitude) + 4 * spacing_at(DType::f32, magnitude);
  auto outlier =
      first_not_between(array, least - rounding, most + rounding,
                        cat("from ", rounded(least, 4), " to ", rounded(most, 4),
                            ": a value beyond that is too unlikely to have come from the law"));
  if (outlier) {
    outlier->cause =
        "a uniform of exactly 0 or 1 reaches a logarithm or an inverse CDF, and the result is "
        "clamped to a far bound";
  }
  return outlier;
}

std::optional<Outlier> first_not_finite(const Array& array) {
  constexpr double kLargest = std::numeric_limits<double>::max();
  if (!is_float(array.dtype())) return std::nullopt;
  return first_not_between(array, -kLargest, kLargest, "finite");
}

std::optional<Outlier> first_not_integer_in(const Array& array, int64_t low, int64_t high) {
  const std::string allowed = cat("a whole number in [", low, ", ", high, ')');
  if (array.dtype() != DType::i64) {
    return first_unless(array, allowed, [&](double value) {
      return value >= static_cast<double>(low) && value < static_cast<double>(high) &&
             value == std::floor(value);
    });
  }
  for (int64_t i = 0, size = array.size(); i < size; ++i) {
    const auto value = static_cast<int64_t>(array.bits(i));
    if (value < low || value >= high) return Outlier{i, allowed};
  }
  return std::nullopt;
}

std::pair<double, double> roundings_of(double bound, DType dtype) {
  if (!is_float(dtype)) return {bound, bound};
  const double in_dtype = value_of(dtype, bits_of(dtype, bound));
  const double in_f32 = value_of(DType::f32, bits_of(DType::f32, bound));
  return std::minmax({bound, in_dtype, in_f32});
}

}  // namespace rngcheck::contracts
