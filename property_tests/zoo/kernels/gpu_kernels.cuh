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

// An exponential on a hash of the seed and the element's place. No seed is known to give it an
// extreme word, and only the sound one keeps its uniform above 0. The offset counts elements.

template <bool kIsSound>
__global__ void hashed_exponential(float* out, int64_t n, rngcheck_position from) {
  const auto scatter = [](uint64_t x) {
    x = (x ^ x >> 33) * 0xFF51AFD7ED558CCD;
    x = (x ^ x >> 33) * 0xC4CEB9FE1A85EC53;
    return x ^ x >> 33;
  };
  const int64_t i = global_thread();
  const auto word = static_cast<uint32_t>(
      scatter(scatter(from.seed + 0x9E3779B97F4A7C15) ^ scatter(from.offset + i + 1)) >> 32);
  if (i < n) out[i] = -logf((static_cast<float>(word) + (kIsSound ? 0.5F : 0)) * 0x1p-32F);
}

inline constexpr rngcheck_operand kExponential = out(RNGCHECK_F32, "exponential");

template <bool kIsSound>
int fill_hashed(Call call) {
  hashed_exponential<kIsSound><<<ceil_div(call->n, kThreads), kThreads, 0, stream_of(call)>>>(
      output<float>(call), call->n, call->position);
  return cudaGetLastError();
}

constexpr rngcheck_subject gpu_exponential(const char* name, rngcheck_kernel fill) {
  rngcheck_subject declared = subject(name, kExponential, fill, one_per<1>);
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
