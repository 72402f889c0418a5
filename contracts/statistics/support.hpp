// Finds the elements that are not where they must be.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "contracts/model/expectation.hpp"
#include "contracts/statistics/values.hpp"

namespace rngcheck::contracts {

/// The first element whose value `is_allowed` rejects.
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

/// The bounds are inclusive.
std::optional<Outlier> first_not_between(const Array& array, double least, double most,
                                         const std::string& allowed);
/// The first element that is outside `law`, or else beyond the bounds by more than a rounding.
std::optional<Outlier> first_not_likely(const Expectation& law, const Array& array,
                                        std::pair<double, double> bounds);
/// The first element that is NaN or infinite.
std::optional<Outlier> first_not_finite(const Array& array);
std::optional<Outlier> first_not_integer_in(const Array& array, int64_t low, int64_t high);

/// The least and the most that an inclusive bound may become, since a kernel may round it to f32
/// or to the dtype before it uses it.
std::pair<double, double> roundings_of(double bound, DType dtype);

}  // namespace rngcheck::contracts
