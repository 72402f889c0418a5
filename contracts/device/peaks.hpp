#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "contracts/device/samples.hpp"
#include "contracts/model/measures.hpp"

namespace rngcheck::contracts::device {

/// Every correlation takes one transform of this length, since cuFFT is slow to plan another.
inline constexpr int64_t kTransformLength = int64_t{1} << 20;

/// The bins of the circular correlation whose sums are above `threshold` standard deviations, in no
/// order. `length` divides kTransformLength. Nothing if cuFFT is not there.
std::optional<std::vector<Peak>> correlation_peaks(const Crossing& crossing, int64_t length,
                                                   double threshold);

}  // namespace rngcheck::contracts::device
