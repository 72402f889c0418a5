#pragma once

#include <vector>

namespace rngcheck::explain {

/// `value` rounded to ever more decimal places, as far as that stays within `margin` of it. The
/// first place is that of the leading digit of `size`. People choose parameters among these.
std::vector<double> decimals_near(double value, double margin, double size);

}  // namespace rngcheck::explain
