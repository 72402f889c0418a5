// What one kernel launch of PyTorch or Paddle draws. Each thread of the launch owns a cuRAND Philox
// subsequence, so the output depends on how many threads there are.
//
// These are plain descriptions, which the reference and CUDA each carry out in their own way. Every
// real parameter is already a value of the working type: f64 for an f64 output, else f32.
#pragma once

#include <cstdint>
#include <variant>

namespace rngcheck::detail {

struct Grid {
  uint64_t seed = 0;
  /// The first word that each thread reads. It need not start a Philox block.
  uint64_t offset = 0;
  /// A multiple of 256.
  int64_t threads = 0;
  /// The threads take turns at this many consecutive elements: 1, 2, 4 or 8. Only dropout and
  /// UnitAtMost have turns longer than 1.
  int turn = 1;
  /// Whether a turn of 2 leaves the other two words of its block to the next, or throws them away.
  bool keeps_words = false;
};

// Below, `u` is cuRAND's uniform on (0, 1] and `z` its normal, in the working type.

/// `fma(u, span, low)`, or `low` where that rounds to `high` in the output's dtype.
struct UniformFoldedAtHigh {
  double low, span, high;
};

/// `fma(u, span, low)`, or `low` where `u` is 1.
struct UniformFoldedAtOne {
  double low, span;
};

/// `fma(z, std, mean)`
struct ScaledNormal {
  double mean, std;
};

/// `factor * log(u)`, with `u` kept below 1.
struct ScaledLogarithm {
  double factor;
};

/// `factor * max(-log(1 - u), least)` in f32, where `1 - u` is made from the word's complement. For
/// a `u` below 2^-8, three terms of a series stand for the logarithm.
struct ScaledComplementLogarithm {
  /// `u` is below 2^-8 for a word below this.
  static constexpr uint32_t kFirstLargeWord = 0xFFFFFF;

  double factor, least;
};

/// 1 if `u < p`, else 0.
struct UnitBelow {
  double p;
};

/// 1 if `u <= p`, else 0, where `u` is an f32 in every dtype. Its turn is 4.
struct UnitAtMost {
  double p;
};

/// `low + v % range`, where `v` is one word, or two with the first as the high half.
struct Remainder {
  int64_t low;
  uint64_t range;
  bool two_words;
};

using GridTransform =
    std::variant<UniformFoldedAtHigh, UniformFoldedAtOne, ScaledNormal, ScaledLogarithm,
                 ScaledComplementLogarithm, UnitBelow, UnitAtMost, Remainder>;

/// What dropout makes of an element once its mask is known.
struct Masking {
  double scale = 1;
  /// A dropped element is multiplied by 0, which keeps signs and NaNs, instead of becoming +0.
  bool multiplies = false;
};

struct GridDropout {
  /// An element is kept if `u` is below this. `u` is an f32 in every dtype.
  double keep_below;
  Masking masking;
};

}  // namespace rngcheck::detail
