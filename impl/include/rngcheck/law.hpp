#pragma once

#include <cstdint>
#include <variant>

namespace rngcheck {

// The distributions, as parameters of an operator and as what an output is expected to follow.

struct Bits {};

/// [low, high)
struct Uniform {
  double low = 0;
  double high = 1;
};

struct Normal {
  double mean = 0;
  double std = 1;
};

struct Exponential {
  double rate = 1;
};

/// The bounds are absolute and inclusive, and may be infinite.
struct TruncatedNormal {
  double mean = 0;
  double std = 1;
  double low = -2;
  double high = 2;
};

/// 1 with probability `p`, else 0.
struct Bernoulli {
  double p = 0.5;
};

/// 0 with probability `p`, else the input times 1 / (1 - p).
struct Dropout {
  double p = 0.5;
};

/// [low, high)
struct Randint {
  int64_t low = 0;
  int64_t high = int64_t{1} << 31;
};

using Law =
    std::variant<Bits, Uniform, Normal, Exponential, TruncatedNormal, Bernoulli, Dropout, Randint>;

}  // namespace rngcheck
