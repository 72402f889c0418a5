#pragma once

#include <cstdint>
#include <span>

namespace rngcheck::contracts {

inline constexpr int64_t kLongestConvolution = int64_t{1} << 20;

/// Replaces a complex sequence by its circular convolution with itself. Its length is a power of
/// two, and at most kLongestConvolution.
void convolve_with_itself(std::span<float> real, std::span<float> imaginary);

}  // namespace rngcheck::contracts
