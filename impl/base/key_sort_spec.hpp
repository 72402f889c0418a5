// `torch.randperm` on a GPU, for the reference and CUDA. docs/profiles/torch-cuda.md has the rule.
#pragma once

#include <cstdint>
#include <functional>

#include "rngcheck/tensor.hpp"

namespace rngcheck {
namespace detail {

struct KeySort {
  /// Fills a dense i64 tensor on the output's device with a key for each index.
  std::function<void(const Tensor&)> draw_keys;
  /// So many low bits of a key count; under 64.
  int bits = 0;
  /// Where the words start that shuffle each run of equal keys.
  uint64_t seed = 0;
  uint64_t offset = 0;
};

}  // namespace detail

// `out` has one axis, of from 1 to 2^31 - 1 elements.
namespace reference {
void sort_indices(const detail::KeySort& sort, const Tensor& out);
}
namespace cuda {
void sort_indices(const detail::KeySort& sort, const Tensor& out, const Execution& execution);
}

}  // namespace rngcheck
