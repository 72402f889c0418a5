// Faults of streams, graphs and grids, and those that take billions of values to see.
#include <cstdint>
#include "gpu_kernels.cuh"

using namespace zoo;

namespace {

// The launch leaves out its stream.
int on_the_default_stream(Call call) { return launch(uniform_kernel, call, nullptr); }

// A side stream, with no events to tie it to the caller's.
int on_a_side_stream(Call call) {
  thread_local cudaStream_t side = nullptr;
  if (side == nullptr) cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking);
  return launch(uniform_kernel, call, side);
}

// It waits for its kernel to see whether that failed, which a capture does not allow.
int synchronises(Call call) {
  const int status = launch(uniform_kernel, call, stream_of(call));
  return status != 0 ? status : cudaStreamSynchronize(stream_of(call));
}

// Only the offset is read from device memory.
__global__ void frozen_seed(Uniform u) {
  u.store(u.draw({u.by_value.seed, u.position().offset}, global_thread()), u.n);
}

// Only the seed is read from device memory.
__global__ void frozen_offset(Uniform u) {
  u.store(u.draw({u.position().seed, u.by_value.offset}, global_thread()), u.n);
}

// threadIdx.x without blockIdx.x.
__global__ void without_block_index(Uniform u) { u.store(u.draw(u.position(), threadIdx.x), u.n); }

// The last block's spare threads write too.
__global__ void without_bounds_check(Uniform u) {
  u.store(u.draw(u.position(), global_thread()), INT64_MAX);
}

// The position's pointer is followed outside a graph too, where it is null.
__global__ void without_null_check(Uniform u) {
  u.store(u.draw(*u.on_device, global_thread()), u.n);
}

__device__ unsigned tickets;

// Threads take their subsequences from a counter, in the order in which they happen to arrive.
__global__ void first_come_first_served(Uniform u) {
  u.store(u.draw(u.position(), atomicInc(&tickets, gridDim.x * kThreads - 1)), u.n);
}

// One value in 2^12 of the upper half lands in the lower, which moves the median by 1e-4.
__global__ void rarely_halved(Uniform u) {
  Block block = u.draw(u.position(), global_thread());
  for (uint32_t& word : block.word)
    word &= word % 256 == 0 && word / 256 % 16 == 0 ? INT32_MAX : UINT32_MAX;
  u.store(block, u.n);
}

// The ids come to the host by a plain cudaMemcpy, which does not wait for the caller's stream.
int multiplex_by_copies(Call call) {
  int32_t ids[kMostRows];
  const int64_t columns = call->shape[1];
  cudaMemcpy(ids, input<int32_t>(call, 2), call->shape[0] * sizeof(int32_t),
             cudaMemcpyDeviceToHost);
  for (int64_t row = 0; row < call->shape[0]; ++row) {
    cudaMemcpyAsync(output<float>(call) + row * columns,
                    input<float>(call, ids[row] == 0 ? 0 : 1) + row * columns,
                    columns * sizeof(float), cudaMemcpyDeviceToDevice, stream_of(call));
  }
  return cudaGetLastError();
}

constexpr rngcheck_subject kSubjects[] = {
    gpu_uniform("gpu-default-stream", on_the_default_stream),
    gpu_uniform("gpu-side-stream", on_a_side_stream),
    gpu_multiplex("gpu-multiplex-off-stream", multiplex_by_copies),
    gpu_uniform("gpu-synchronises", synchronises),
    gpu_uniform("gpu-seed-frozen", on_its_stream<frozen_seed>),
    gpu_uniform("gpu-offset-frozen", on_its_stream<frozen_offset>),
    gpu_uniform("gpu-block-index-left-out", on_its_stream<without_block_index>),
    gpu_uniform("gpu-grid-overruns", on_its_stream<without_bounds_check>),
    gpu_uniform("gpu-illegal-address", on_its_stream<without_null_check>),
    gpu_uniform("gpu-threads-race", on_its_stream<first_come_first_served>),
    gpu_exponential("gpu-infinite-once-in-billions", fill_hashed<false>),
    gpu_uniform("gpu-rarely-halved", on_its_stream<rarely_halved>),
};

}  // namespace

RNGCHECK_EXPORT(kSubjects)
