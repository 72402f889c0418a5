// For kernels that stride over their work, and so run on a grid of any size.
#pragma once

#include <algorithm>
#include <cstdint>

#include "rngcheck/device.hpp"

namespace rngcheck::cuda {

__host__ __device__ constexpr int64_t ceil_div(int64_t count, int64_t each) {
  return (count + each - 1) / each;
}

/// A block for each of `jobs`, as far as the caller and CUDA allow.
inline unsigned grid_for(int64_t jobs, const Execution& execution) {
  return std::min<int64_t>(jobs, execution.workers > 0 ? execution.workers : INT32_MAX);
}

__device__ inline int64_t thread_in_grid() {
  return int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
}
__device__ inline int64_t threads_in_grid() { return int64_t{gridDim.x} * blockDim.x; }

}  // namespace rngcheck::cuda
