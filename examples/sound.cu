// A dropout mask that keeps every contract:
//   rngcheck audit examples/sound.cu --expect dropout:0.25
#include <cstdint>

#include "philox.h"

// The offset counts blocks of four words.
__global__ void dropout(float* out, int64_t n, uint64_t seed, uint64_t offset) {
  const int64_t thread = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  const Block block = philox(seed, 0, offset + thread);
  for (int lane = 0; lane < 4 && 4 * thread + lane < n; ++lane) {
    out[4 * thread + lane] = unit(block.word[lane]) < 0.25F ? 0 : 1 / 0.75F;
  }
}

extern "C" uint64_t rngcheck_reserve(int64_t n) { return (n + 3) / 4; }

extern "C" int rngcheck_fill_f32(float* out, int64_t n, uint64_t seed, uint64_t offset,
                                 void* stream) {
  dropout<<<(n + 1023) / 1024, 256, 0, static_cast<cudaStream_t>(stream)>>>(out, n, seed, offset);
  return cudaGetLastError();
}
