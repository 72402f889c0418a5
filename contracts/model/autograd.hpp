// A subject whose framework works out its gradients.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "contracts/model/array.hpp"

namespace rngcheck::contracts {

class State;

/// The calls of one trial. They throw NotCovered where no gradient can be compared.
class Autograd {
 public:
  virtual ~Autograd() = default;

  /// How many tensors the outputs have a gradient for.
  virtual size_t point_count() const = 0;
  virtual Array point(size_t which) const = 0;
  /// The outputs that have a gradient, while that tensor holds `at`.
  virtual std::vector<Array> outputs(State& state, size_t which, const Array& at) const = 0;
  /// Its gradient, from those of the outputs. If `draws_between`, something else draws from the
  /// generator between the two passes, as a later layer would.
  virtual Array gradient(State& state, size_t which, const Array& at,
                         std::span<const Array> upstream, bool draws_between) const = 0;
};

}  // namespace rngcheck::contracts
