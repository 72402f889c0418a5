// Correlation of element i of `x` with element i + lag of `y`. It works on the differences
// between two seeds, which have mean zero at every position whatever the distribution there.
#pragma once

#include <cstdint>
#include <optional>

#include "contracts/statistics/sample.hpp"

namespace rngcheck::contracts {

struct LagCorrelation {
  int64_t lag = 0;
  /// The sum of products over its own standard deviation. Its sign is the evidence.
  double z = 0;
  double coefficient = 0;
};

/// Within one call the lag must be positive.
LagCorrelation correlation_at(const Crossing& crossing, int64_t lag);

/// Searches all lags by FFT for the one that stands out most, if any does.
std::optional<LagCorrelation> suspect_lag(const Crossing& crossing);

/// The sums of products for each lag modulo the length of the result. The samples are on the host.
Scratch<float> circular_correlation(const Crossing& crossing, int64_t span);

}  // namespace rngcheck::contracts
