// Sound CUDA kernels. A fault replaces one of their parts.
#pragma once

#include <cuda_runtime.h>
#include <cstdint>

#include "declare.hpp"
#include "examples/philox.h"

namespace zoo {

inline constexpr int kThreads = 256;

inline cudaStream_t stream_of(Call call) { return static_cast<cudaStream_t>(call->stream); }

__device__ inline int64_t global_thread() { return blockIdx.x * int64_t{kThreads} + threadIdx.x; }

// A uniform with a Philox subsequence and one block for each thread. The offset counts blocks.

struct Uniform {
  float* out;
  int64_t n;
  rngcheck_position by_value;
  const rngcheck_position* on_device;

  __device__ rngcheck_position position() const {
    return on_device != nullptr ? *on_device : by_value;
  }
  __device__ Block draw(rngcheck_position from, int64_t thread) const {
    return philox(from.seed, thread, from.offset);
  }
  __device__ void store(const Block& block, int64_t end) const {
    const int64_t first = 4 * global_thread();
    for (int lane = 0; lane < 4 && first + lane < end; ++lane)
      out[first + lane] = unit(block.word[lane]);
  }
};

static __global__ void uniform_kernel(Uniform u) {
  u.store(u.draw(u.position(), global_thread()), u.n);
}

inline int launch(void (*kernel)(Uniform), Call call, cudaStream_t stream) {
  const Uniform arguments{output<float>(call), call->n, call->position, call->device_position};
  kernel<<<ceil_div(call->n, 4 * kThreads), kThreads, 0, stream>>>(arguments);
  return cudaGetLastError();
}

template <void (*Kernel)(Uniform)>
int on_its_stream(Call call) {
  return launch(Kernel, call, stream_of(call));
}

constexpr rngcheck_subject gpu_uniform(const char* name, rngcheck_kernel fill) {
  rngcheck_subject declared = subject(name, kUniform, fill, always<1>, RNGCHECK_DEVICE_POSITION);
  declared.device = RNGCHECK_CUDA;
  return declared;
}

// Multiplex: row r of the output is row r of the input that ids[r] names.

inline constexpr int64_t kMostRows = 32;
inline constexpr rngcheck_axis kRowsAndColumns[] = {{.most = kMostRows}, {}};
inline constexpr rngcheck_operand kMultiplexInputs[] = {
    {.name = "first", .dtype = RNGCHECK_F32},
    {.name = "second", .dtype = RNGCHECK_F32},
    {.name = "ids", .dtype = RNGCHECK_I32, .axes = RNGCHECK_AXIS(0)}};
inline constexpr rngcheck_operand kMultiplexed = out(RNGCHECK_F32, nullptr);

inline void make_ids(Call call) {
  for (int64_t row = 0; row < call->shape[0]; ++row) input<int32_t>(call, 2)[row] = row % 3 != 1;
}

constexpr rngcheck_subject gpu_multiplex(const char* name, rngcheck_kernel fill) {
  rngcheck_subject declared = subject(name, kMultiplexed, fill, nullptr, RNGCHECK_NOT_RANDOM);
  declared.device = RNGCHECK_CUDA;
  declared.axes = kRowsAndColumns;
  declared.axis_count = 2;
  declared.inputs = kMultiplexInputs;
  declared.input_count = 3;
  declared.make_inputs = make_ids;
  return declared;
}

}  // namespace zoo
