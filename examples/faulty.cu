// Half of each dropout mask comes back in the next, as in PyTorch's half-precision dropout:
//   rngcheck audit examples/faulty.cu --expect dropout:0.25
#include <cstdint>

#include "philox.h"

// Each thread has a subsequence of its own, and the offset counts words within it.
__global__ void dropout(float* out, int64_t n, uint64_t seed, uint64_t offset) {
  const int64_t thread = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  const Block blocks[2] = {philox(seed, thread, offset / 4), philox(seed, thread, offset / 4 + 1)};
  for (int i = 0; i < 8 && 8 * thread + i < n; ++i) {
    out[8 * thread + i] = unit(blocks[i / 4].word[i % 4]) < 0.25F ? 0 : 1 / 0.75F;
  }
}

// The fault: a thread draws eight words.
extern "C" uint64_t rngcheck_reserve(int64_t) { return 4; }

extern "C" int rngcheck_fill_f32(float* out, int64_t n, uint64_t seed, uint64_t offset,
                                 void* stream) {
  dropout<<<(n + 2047) / 2048, 256, 0, static_cast<cudaStream_t>(stream)>>>(out, n, seed, offset);
  return cudaGetLastError();
}
