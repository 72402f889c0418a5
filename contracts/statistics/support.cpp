#include "contracts/statistics/support.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "contracts/statistics/values.hpp"

namespace rngcheck::contracts {
namespace {

constexpr double kLargest = std::numeric_limits<double>::max();

std::optional<Outlier> first_unless(const Array& array, const std::string& allowed,
                                    auto is_allowed) {
  std::optional<Outlier> outlier;
  for_each_run(array, [&](int64_t first, std::span<const double> values) {
    // No early exit, so that this loop is vectorised.
    double all_allowed = 1;
    for (const double value : values) all_allowed = is_allowed(value) ? all_allowed : 0;
    if (all_allowed == 0 && !outlier) {
      outlier = {first + (std::ranges::find_if_not(values, is_allowed) - values.begin()), allowed};
    }
  });
  return outlier;
}

std::optional<Outlier> first_outside(const Array& array, double least, double most,
                                     const std::string& allowed) {
  return first_unless(array, allowed,
                      [=](double value) { return (value >= least) & (value <= most); });
}

struct SupportCheck {
  const Array& array;

  /// A kernel may round an inclusive bound to f32 or to the dtype before it uses it.
  std::pair<double, double> roundings(double bound) const {
    if (!is_float(array.dtype())) return {bound, bound};
    const double in_dtype = value_of(array.dtype(), bits_of(array.dtype(), bound));
    const double in_f32 = value_of(DType::f32, bits_of(DType::f32, bound));
    return std::minmax({bound, in_dtype, in_f32});
  }

  std::optional<Outlier> operator()(const Bits& /*law*/) const { return std::nullopt; }
  std::optional<Outlier> operator()(const Normal& /*law*/) const { return first_not_finite(array); }
  std::optional<Outlier> operator()(const Uniform& law) const {
    return first_outside(array, roundings(law.low).first, std::nextafter(law.high, -INFINITY),
                         cat("in [", law.low, ", ", law.high, ')'));
  }
  std::optional<Outlier> operator()(const Exponential& /*law*/) const {
    return first_outside(array, 0, kLargest, "finite and not negative");
  }
  std::optional<Outlier> operator()(const TruncatedNormal& law) const {
    return first_outside(array, roundings(law.low).first, roundings(law.high).second,
                         cat("in [", law.low, ", ", law.high, ']'));
  }
  std::optional<Outlier> operator()(const Bernoulli& law) const {
    const double low = law.p == 1 ? 1 : 0;
    const double high = law.p == 0 ? 0 : 1;
    return first_unless(array, low == high ? cat(low) : "0 or 1",
                        [=](double value) { return (value == low) | (value == high); });
  }
  std::optional<Outlier> operator()(const Dropout& law) const {
    if (law.p == 1) return first_outside(array, 0, 0, "0");
    const double scale = 1 / (1 - law.p);
    // The scale may come from p as the kernel holds it, with 16 bits or in the dtype.
    const double slack = scale * scale * 0x1p-15 + (1 + scale) * spacing_at(array.dtype(), scale);
    const double dropped = law.p == 0 ? 1 : 0;
    return first_unless(
        array, law.p == 0 ? "1" : cat("0 or ", rounded(scale, 7)),
        [=](double value) { return (value == dropped) | (std::abs(value - scale) <= slack); });
  }
  std::optional<Outlier> operator()(const Randint& law) const {
    const std::string allowed = cat("a whole number in [", law.low, ", ", law.high, ')');
    if (array.dtype() != DType::i64) {
      return first_unless(array, allowed, [&](double value) {
        return value >= static_cast<double>(law.low) && value < static_cast<double>(law.high) &&
               value == std::floor(value);
      });
    }
    for (int64_t i = 0, size = array.size(); i < size; ++i) {
      const auto value = static_cast<int64_t>(array.bits(i));
      if (value < law.low || value >= law.high) return Outlier{i, allowed};
    }
    return std::nullopt;
  }

  std::optional<Outlier> operator()(const Law& law) const { return std::visit(*this, law); }
  std::optional<Outlier> operator()(const Categorical& rows) const {
    if (auto outlier = (*this)(Randint{0, rows.classes})) return outlier;
    for (int64_t row = 0, size = array.size(); row < size; ++row) {
      if (rows.probabilities[row * rows.classes + static_cast<int64_t>(array.value(row))] <= 0) {
        return Outlier{row, "an index whose probability is not zero"};
      }
    }
    return std::nullopt;
  }
};

}  // namespace

std::optional<Outlier> first_not_finite(const Array& array) {
  if (!is_float(array.dtype())) return std::nullopt;
  return first_outside(array, -kLargest, kLargest, "finite");
}

std::optional<Outlier> first_outside(const Array& array, const Expectation& expectation) {
  return std::visit(SupportCheck{array}, expectation);
}

}  // namespace rngcheck::contracts
