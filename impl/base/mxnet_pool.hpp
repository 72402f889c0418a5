// The plain data that describes a call on one of MXNet's pools, for every back end.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "rngcheck/dtype.hpp"

namespace rngcheck::detail {

inline constexpr int64_t kMxnetCpuStates = 1024;
inline constexpr int64_t kMxnetGpuStates = 32768;
/// A call takes another state for each this many elements, until it has them all.
inline constexpr int64_t kMxnetDrawsPerState = 64;

/// Element `i` of a call of `n` is draw `i % step` of state `i / step`.
inline int64_t mxnet_step(int64_t n, int64_t pool_states) {
  if (n == 0) return 1;
  const int64_t states = std::min((n - 1) / kMxnetDrawsPerState + 1, pool_states);
  return (n - 1) / states + 1;
}

/// An element is a word, or a unit or standard normal draw times `scale` plus `shift`.
struct MxnetDraw {
  enum class Kind { bits, uniform, normal };

  Kind kind = Kind::bits;
  DType dtype = DType::u32;
  float scale = 1;
  float shift = 0;
};

/// Neighbouring states of a GPU pool that stand at the same word of their subsequences.
struct MxnetStates {
  uint32_t key = 0;
  uint64_t position = 0;
  /// Where the pair starts whose second normal each state still holds for this call's dtype.
  std::optional<uint64_t> spare;
};

}  // namespace rngcheck::detail
