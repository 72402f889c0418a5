// One derivative along one direction: by autograd, and by central differences at several steps.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "contracts/model/array.hpp"

namespace rngcheck::contracts {

/// A function of one tensor, whose random numbers are the same in each call.
struct Differentiable {
  Array point;
  std::function<std::vector<Array>(const Array& at)> outputs;
  std::function<Array(const Array& at, std::span<const Array> upstream)> gradient;
  /// With other random numbers.
  std::function<Array(const Array& at, std::span<const Array> upstream)> other_gradient;
};

/// At random, an error shows in full, but so does rounding. With the signs of the gradient or of
/// the outputs' change, the terms add up and rounding averages out. `of_noise` has the signs of
/// what the random numbers do to the gradient, which a residual path may otherwise drown.
enum class Direction { random, of_gradient, of_change, of_noise };

struct Slope {
  enum class Verdict {
    agrees,
    differs,
    /// Rounding, kinks or jumps are too large beside the change.
    too_rough,
    /// The outputs do not move, as behind a straight-through estimator.
    flat,
  };

  Verdict verdict = Verdict::too_rough;
  double by_autograd = 0;
  double by_difference = 0;
  /// As shares of the derivative's size.
  double error = 0;
  double tolerance = 0;
};

Slope measure_slope(const Differentiable& function, Direction direction, uint64_t seed);

}  // namespace rngcheck::contracts
