#include <cstdint>
#include "impl/cuda/status.hpp"
#include "tools/bench/store_only.hpp"

namespace rngcheck::bench {
namespace {

constexpr int kThreads = 256;

__global__ void store(uint4* out, int64_t pieces) {
  const int64_t piece = int64_t{blockIdx.x} * kThreads + threadIdx.x;
  if (piece < pieces) out[piece] = {blockIdx.x, threadIdx.x, ~blockIdx.x, ~threadIdx.x};
}

}  // namespace

void store_only(void* out, int64_t bytes, void* stream) {
  const int64_t pieces = bytes / sizeof(uint4);
  store<<<(pieces + kThreads - 1) / kThreads, kThreads, 0, cuda::as_stream(stream)>>>(
      static_cast<uint4*>(out), pieces);
  cuda::check(cudaGetLastError(), "launching the store-only kernel");
}

}  // namespace rngcheck::bench
