// How PyTorch and Paddle size a launch, and how far it moves the offset.
#pragma once

#include <algorithm>
#include <cstdint>

#include "rngcheck/device.hpp"

namespace rngcheck::detail {

/// The most threads of a launch on an H100, to which each op's edge sizes refer.
inline constexpr int64_t kH100Threads = int64_t{132} * 2048;

class LaunchPolicy {
 public:
  explicit LaunchPolicy(const GpuGeometry& geometry)
      : resident_threads_(int64_t{geometry.sm_count} * geometry.threads_per_sm) {}

  /// Whole blocks of 256, and at least one.
  static int64_t thread_for_each(int64_t n) { return (std::max<int64_t>(n, 1) + 255) / 256 * 256; }

  int64_t resident_threads() const { return resident_threads_; }
  int64_t threads(int64_t n) const { return std::min(thread_for_each(n), resident_threads_); }

  /// The words that each thread reads if four words make `lanes` elements.
  uint64_t increment(int64_t n, int lanes) const {
    const int64_t step = lanes * threads(n);
    return 4 * ((n + step - 1) / step);
  }

 private:
  int64_t resident_threads_;
};

}  // namespace rngcheck::detail
