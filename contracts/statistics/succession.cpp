#include "contracts/statistics/succession.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <numbers>
#include <span>
#include <utility>
#include <vector>

namespace rngcheck::contracts {

Succession::Succession(std::vector<double> pilot) : pilot_(std::move(pilot)) {
  std::erase_if(pilot_, [](double value) { return std::isnan(value); });
  std::ranges::sort(pilot_);
}

double Succession::regularity(std::span<const double> values) const {
  const auto angle_of = [&](double value) {
    const auto [first, end] = std::ranges::equal_range(pilot_, value);
    const auto twice_rank = static_cast<double>((first - pilot_.begin()) + (end - pilot_.begin()));
    return std::numbers::pi * twice_rank / static_cast<double>(pilot_.size() + 1);
  };
  std::complex<double> sum;
  for (size_t i = 1; i < values.size(); ++i)
    sum += std::polar(1.0, angle_of(values[i]) - angle_of(values[i - 1]));
  return std::abs(sum) / static_cast<double>(values.size() - 1);
}

}  // namespace rngcheck::contracts
