#pragma once

#include "impl/shared/portable_transforms.hpp"

namespace rngcheck::detail {

/// Measures the standard normal on [a, b] without the C library, whose last bits vary.
IntervalQuantile interval_quantile(double a, double b);

}  // namespace rngcheck::detail
