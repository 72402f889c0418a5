#pragma once

#include <cuda_runtime_api.h>

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

#include "rngcheck/cuda.hpp"

namespace rngcheck::contracts::device {

/// All that the harness holds on the GPU from one trial to the next.
struct Pool {
  Pool();
  ~Pool();
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;

  /// That of the calling thread, which it seldom shares. It is not `cudaStreamPerThread`, because
  /// driver 580 can deadlock while it destroys that one for a thread that ends.
  cudaStream_t own_stream() const;

  /// Each waits for the default stream, and that for each.
  std::vector<cuda::Handle> streams;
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
/// Throws OutOfRoom instead.
std::shared_ptr<Pool> usable_pool();

}  // namespace rngcheck::contracts::device
