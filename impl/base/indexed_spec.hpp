// Streams in which an element is a function of the seed and its own index alone.
//
// These are plain descriptions, which the reference and CUDA each carry out in their own way. Every
// real parameter is already a value of the working type: f64 for an f64 output, else f32.
#pragma once

#include <cstdint>
#include <variant>

namespace rngcheck::detail {

// Triton: the index is the counter of a Philox block.

struct TritonBits {};

struct TritonUniform {
  double low, span;
};

struct TritonNormal {
  double mean, std;
};

inline constexpr float kTritonUnitStep = 0x1.fffffep-32F;
inline constexpr float kTritonLeastUnit = 1e-7F;
inline constexpr float kTritonFullTurn = 0x1.921fb6p2F;

// JAX: the index is the counter of a Threefry block.

struct JaxBits {};

struct JaxUniform {
  double low, span;
  /// One fma, as XLA has it for f32 and f64 on a CPU. Otherwise the product is rounded to the
  /// dtype.
  bool is_fused;
};

// Thrust, as Paddle uses it: the index modulo 2^32 is the number of minstd outputs to skip.

struct MinstdUniform {
  double low, span;
};

struct MinstdNormal {
  double mean, std;
};

struct MinstdTruncatedNormal {
  double mean, std, low, high;
  /// The normal CDF at `low`, and its rise from there to `high`.
  double cdf_low, cdf_span;
};

using IndexedTransform = std::variant<TritonBits, TritonUniform, TritonNormal, JaxBits, JaxUniform,
                                      MinstdUniform, MinstdNormal, MinstdTruncatedNormal>;

}  // namespace rngcheck::detail
