// One `paddle-cuda` generator for each GPU, with Paddle's calls that act on all of them:
//
//   auto generators = PaddleCudaGenerators::of_this_machine();
//   generators.seed(2021);                  // paddle.seed
//   const auto states = generators.save();  // paddle.get_cuda_rng_state
//   generators.on(0).draw(request, operands);
//   generators.restore(states);             // paddle.set_cuda_rng_state
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "rngcheck/profile.hpp"

namespace rngcheck {

/// Different threads may use the generators of different devices at once.
class PaddleCudaGenerators {
 public:
  using State = std::vector<std::byte>;

  /// A generator seeded with 0 for each of these GPUs, which need not be present.
  explicit PaddleCudaGenerators(std::span<const GpuGeometry> devices);
  static PaddleCudaGenerators of_this_machine();

  int device_count() const { return static_cast<int>(generators_.size()); }
  ProfileGenerator& on(int device);

  /// Gives every device the same seed and offset 0, so like devices draw the same numbers.
  void seed(uint64_t seed);
  /// In device order.
  std::vector<State> save() const;
  /// Refuses anything but one valid state for each device, and then changes none.
  void restore(std::span<const State> states);

 private:
  std::vector<std::unique_ptr<ProfileGenerator>> generators_;
};

}  // namespace rngcheck
