#pragma once

#include <cuda_runtime_api.h>

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>

#include "rngcheck/cuda.hpp"

namespace rngcheck::contracts::device {

/// All that the harness holds on the GPU from one trial to the next.
struct Pool {
  Pool();
  ~Pool();
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;

  /// While it lives, small calls of cudaMalloc and cudaFree do not go to the kernel.
  cuda::Handle anchor = cuda::allocate(1, 0);
  cudaMemPool_t handle = nullptr;
  size_t room = 0;
  std::atomic<size_t> used = 0;
  int sm_count = 0;

  /// Held while the transform is made or used.
  std::mutex transforming;
  std::shared_ptr<void> transform;
};

/// Null if the GPU is not usable.
std::shared_ptr<Pool> pool();

}  // namespace rngcheck::contracts::device
