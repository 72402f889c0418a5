#include "tools/explain/decimals.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "rngcheck/text.hpp"

namespace rngcheck::explain {

std::vector<double> decimals_near(double value, double margin, double size) {
  std::vector<double> decimals;
  if (!std::isnormal(size)) return decimals;
  const auto leading = static_cast<int>(std::floor(std::log10(size)));
  for (int place = leading; place > leading - 16; --place) {
    const double units = std::round(value / std::pow(10, place));
    if (!(std::abs(units) < 1e16)) break;
    // Only reading the digits gives the double that is nearest to them.
    const std::string digits = cat(static_cast<int64_t>(units), 'e', place);
    double decimal = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), decimal);
    if (std::abs(decimal - value) <= margin && std::ranges::count(decimals, decimal) == 0) {
      decimals.push_back(decimal);
    }
  }
  return decimals;
}

}  // namespace rngcheck::explain
