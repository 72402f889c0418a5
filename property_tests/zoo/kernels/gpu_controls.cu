// The sound controls of the faults that run on the GPU.
#include <cstdint>
#include "gpu_kernels.cuh"

using namespace zoo;

namespace {

__global__ void multiplex_kernel(float* result, const float* first, const float* second,
                                 const int32_t* ids, int64_t n, int64_t columns) {
  const int64_t i = global_thread();
  if (i < n) result[i] = (ids[i / columns] == 0 ? first : second)[i];
}

int multiplex(Call call) {
  multiplex_kernel<<<ceil_div(call->n, kThreads), kThreads, 0, stream_of(call)>>>(
      output<float>(call), input<float>(call, 0), input<float>(call, 1), input<int32_t>(call, 2),
      call->n, call->shape[1]);
  return cudaGetLastError();
}

constexpr rngcheck_subject kSubjects[] = {
    gpu_uniform("gpu-uniform", on_its_stream<uniform_kernel>),
    gpu_multiplex("gpu-multiplex", multiplex),
    gpu_exponential("gpu-hash-exponential", fill_hashed<true>),
};

}  // namespace

RNGCHECK_EXPORT(kSubjects)
