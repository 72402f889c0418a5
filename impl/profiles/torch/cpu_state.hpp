// PyTorch's CPU generator, and the bytes of torch.get_rng_state().
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "impl/reference/mersenne_twister.hpp"

namespace rngcheck::detail {

struct TorchCpuState {
  explicit TorchCpuState(uint64_t full_seed)
      : seed(full_seed), engine(static_cast<uint32_t>(full_seed)) {}

  static TorchCpuState from_bytes(std::span<const std::byte> bytes);
  std::vector<std::byte> to_bytes() const;

  uint64_t seed;
  reference::Twister32 engine;
  std::optional<double> spare_normal;
  /// The bits of a second spare, in f32. No op here uses it, so it is only carried along.
  std::optional<uint32_t> spare_single;
};

}  // namespace rngcheck::detail
