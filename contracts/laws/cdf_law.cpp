#include "contracts/laws/cdf_law.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "contracts/statistics/special.hpp"
#include "contracts/statistics/support.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::contracts {
namespace {

/// From this variance on, Edgeworth's series is off by less than 1e-8, and exact sums are slow.
constexpr double kWide = 1e7;
constexpr double kNever = 1e-80;

}  // namespace

bool CdfLaw::may_overflow(DType dtype, double sign) const {
  const double below = cdf_of_all({sign * largest_finite(dtype) / 2}).front();
  return (sign > 0 ? 1 - below : below) > 1e-15;
}

std::optional<Outlier> CdfLaw::first_outside(const Array& output) const {
  const DType dtype = output.dtype();
  const auto [low, high, is_discrete] = support();
  const double least = std::max(roundings_of(low, dtype).first, -largest_finite(dtype));
  const double most = std::min(roundings_of(high, dtype).second, largest_finite(dtype));
  std::string allowed = is_discrete ? "a whole number" : "finite";
  if (std::isfinite(low)) allowed += cat(", ", low, " or more");
  if (std::isfinite(high)) allowed += cat(", at most ", high);
  const bool needs_floor = is_discrete && is_float(dtype);
  const auto first_beyond = [&](double from, double to) {
    return first_unless(output, allowed, [=](double value) {
      return value >= from && value <= to && (!needs_floor || value == std::floor(value));
    });
  };
  auto outlier = first_beyond(least, most);
  if (!outlier || !std::isinf(output.value(outlier->index))) return outlier;
  return first_beyond(may_overflow(dtype, -1) ? -INFINITY : least,
                      may_overflow(dtype, 1) ? INFINITY : most);
}

std::optional<Outlier> CdfLaw::first_unlikely(const Array& output, double chance) const {
  if (auto outlier = first_outside(output)) return outlier;
  const DType dtype = output.dtype();
  double least = INFINITY;
  double most = -INFINITY;
  for_each_run(output, [&](int64_t, std::span<const double> values) {
    for (const double value : values) {
      least = std::min(least, value);
      most = std::max(most, value);
    }
  });
  const Support range = support();
  for (const auto& [extreme, is_low] : {std::pair(least, true), std::pair(most, false)}) {
    if (std::isinf(extreme)) continue;
    const double rounding = 2 * leeway(dtype).at(extreme, dtype, range.is_discrete);
    const double inner = extreme + (is_low ? rounding : -rounding);
    if (is_low ? inner >= range.high : inner <= range.low) continue;
    const double value = std::clamp(inner, range.low, range.high);
    if ((is_low ? lower_tail(value) : upper_tail(value)) >= chance / 2) continue;
    auto outlier = first_unless(
        output, cat(is_low ? "higher" : "lower", ": it is too unlikely to have come from the law"),
        [seen = extreme](double each) { return each != seen; });
    outlier->cause =
        "a parameter is off, or a uniform of exactly 0 or 1 reaches a logarithm or a search";
    return outlier;
  }
  return std::nullopt;
}

std::vector<double> CdfLaw::cdf_of_all(std::vector<double> values) const {
  const Support range = support();
  for (double& value : values) {
    if (value < range.low || value >= range.high) {
      value = value < range.low ? 0 : 1;
    } else {
      value = cdf(value);
    }
  }
  return values;
}

Cells CdfLaw::cells(DType dtype) const {
  if (const std::scoped_lock lock(mutex_); cells_.contains(dtype)) return cells_.at(dtype);
  // Not under the lock: the function may wait for the home thread, which may want these cells too.
  const Cdf all = [this](std::vector<double> values) { return cdf_of_all(std::move(values)); };
  const Cells made = cdf_cells(all, support().is_discrete, dtype, leeway(dtype));
  const std::scoped_lock lock(mutex_);
  return cells_[dtype] = made;
}

void CdfLaw::validate(DType dtype) const {
  if (!support().is_discrete && !is_float(dtype))
    refuse("'", name, "' is an expectation for floats, not ", dtype);
}

double CountLaw::likeliest_chance(DType dtype) const {
  // Twice what it is, unless the dtype has gaps there.
  return spacing_at(dtype, 2 * mean()) > 1 ? 1 : std::min(1.0, 0.8 / std::sqrt(variance()));
}

double CountLaw::cdf(double value) const {
  if (bernstein_tail(std::abs(value - mean()), variance()) < kNever) return value < mean() ? 0 : 1;
  if (variance() < kWide) return at_most(value);
  const double deviation = std::sqrt(variance());
  return skewed_normal_cdf((value - mean() + 0.5) / deviation,
                           third_moment() / variance() / deviation);
}

double CountLaw::lower_tail(double value) const {
  const double bound = bernstein_tail(mean() - value, variance());
  return bound < kNever || bound == 1 || variance() >= kWide ? bound : at_most(value);
}

double CountLaw::upper_tail(double value) const {
  const double bound = bernstein_tail(value - mean(), variance());
  return bound < kNever || bound == 1 || variance() >= kWide ? bound : more_than(value - 1);
}

void require_countable(double value, std::string_view name) {
  if (value < 0 || value > 0x1p52)
    refuse("the expected ", name, " must be from 0 to 2^52, not ", value);
}

}  // namespace rngcheck::contracts
