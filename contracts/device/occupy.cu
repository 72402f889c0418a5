#include "contracts/device/occupy.hpp"

#include <cuda/std/chrono>

#include "impl/cuda/status.hpp"
#include "rngcheck/cuda.hpp"

namespace rngcheck::contracts::device {
namespace {

/// The threads of every SM are a multiple of it.
constexpr int kThreads = 512;

__global__ void __launch_bounds__(kThreads) idle_kernel(int64_t milliseconds) {
  namespace chrono = ::cuda::std::chrono;
  const auto end = chrono::system_clock::now() + chrono::milliseconds(milliseconds);
  while (chrono::system_clock::now() < end) {
  }
}

}  // namespace

void occupy(void* stream, std::chrono::milliseconds duration) {
  const cuda::DeviceScope scope(0);
  const auto [sm_count, threads_per_sm] = cuda::geometry(0);
  idle_kernel<<<sm_count*(threads_per_sm / kThreads), kThreads, 0, cuda::as_stream(stream)>>>(
      duration.count());
  cuda::check(cudaGetLastError(), "launching a kernel that holds the GPU");
}

}  // namespace rngcheck::contracts::device
