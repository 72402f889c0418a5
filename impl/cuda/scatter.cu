#include <cstdint>

#include "impl/cuda/grid_loop.cuh"
#include "impl/cuda/scatter.hpp"
#include "impl/cuda/status.hpp"
#include "impl/cuda/tensor_view.cuh"

namespace rngcheck::cuda {
namespace {

constexpr int kThreads = 256;

template <class Bits>
__global__ void copy_each(const Bits* dense, const __grid_constant__ TensorView<Bits> out,
                          int64_t n) {
  for (int64_t i = thread_in_grid(); i < n; i += threads_in_grid()) out[i] = dense[i];
}

template <class Bits>
void launch(const void* dense, const Tensor& out, const Execution& execution) {
  const unsigned blocks = grid_for(ceil_div(out.size(), kThreads), execution);
  copy_each<<<blocks, kThreads, 0, as_stream(execution.stream)>>>(
      static_cast<const Bits*>(dense), TensorView<Bits>(out), out.size());
}

}  // namespace

void scatter(const void* dense, const Tensor& out, const Execution& execution) {
  const DeviceScope scope(out.device.index);
  (size_of(out.dtype) == 4 ? launch<uint32_t> : launch<uint64_t>)(dense, out, execution);
  check(cudaGetLastError(), "launching a strided copy");
}

}  // namespace rngcheck::cuda
