// What a kernel makes of a Mersenne Twister's words, for the frameworks' CPU streams. These are
// plain descriptions; the pages in docs/profiles/ have the rules.
#pragma once

#include <cstdint>
#include <variant>

#include "impl/base/grid_spec.hpp"

namespace rngcheck::detail {

struct RawWords {};

struct TorchUniform {
  double low, high;
  /// f16 and bf16 are drawn in f32, and in any dtype a value that equals `high` becomes `low`.
  bool is_corrected;
};

/// Box-Muller on units 8 apart, in groups of 16.
struct TorchGroupedNormal {
  double mean, std;
  /// f16 and bf16 are drawn in f32.
  bool is_corrected;
};

/// Box-Muller on consecutive f64 units.
struct TorchPairedNormal {
  double mean, std;
};

/// The second normal of an earlier pair. It takes no word.
struct TorchSpareNormal {
  double value;
};

/// `randperm`
struct TorchSwaps {
  /// From this length on a step takes two words, and the array is built from its front.
  static constexpr int64_t kLeastInsideOut = UINT32_MAX / 20;
};

using TorchCpuTransform = std::variant<RawWords, TorchUniform, TorchGroupedNormal,
                                       TorchPairedNormal, TorchSpareNormal, Remainder, TorchSwaps>;

struct PaddleUniform {
  float low, high;
};

struct PaddleNormal {
  float mean, std;
};

/// In the working type. `first` and `last` are the normal CDF at the bounds.
struct PaddleTruncation {
  double mean, std, low, high, first, last;
};

using PaddleCpuTransform =
    std::variant<RawWords, PaddleUniform, PaddleNormal, PaddleTruncation, UnitBelow>;

struct PaddleDropout {
  float p;
  /// Whether kept elements grow in training, or else all shrink in inference.
  bool upscale;
  bool training;
};

}  // namespace rngcheck::detail
