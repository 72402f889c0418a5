#include <cstdint>
#include <type_traits>
#include "impl/base/curand_constants.hpp"
#include "impl/cuda/curand_output.cuh"
#include "impl/cuda/philox.cuh"

namespace rngcheck::cuda {
namespace {

constexpr int kThreads = 256;
constexpr int kQuadsPerThread = 4;
constexpr int kTileQuads = kThreads * kQuadsPerThread;
constexpr int kTileWords = 4 * kTileQuads;

/// A quad is the four words of one Philox block. Tiles start at the call's first quad.
struct Quads {
  uint64_t seed;
  uint64_t first;
  /// The words of the first quad that come before the call.
  int skipped;
  /// Whether quads fall on 16-byte boundaries of a dense output.
  bool aligned;
  int64_t tiles;

  __device__ uint4 at(int64_t index) const {
    constexpr uint64_t kCount = detail::kCurandPhiloxSubsequences;
    return philox_block(seed, (first + index) % kCount, (first + index) / kCount);
  }
};

template <class Output>
__device__ __forceinline__ void store_whole_quads(const Quads& quads, int64_t tile,
                                                  const Output& out) {
  using Vector = std::conditional_t<std::is_same_v<typename Output::Element, float>, float4, uint4>;
#pragma unroll
  for (int k = 0; k < kQuadsPerThread; ++k) {
    const int64_t index = tile * kTileQuads + k * kThreads + threadIdx.x;
    const uint4 words = quads.at(index);
    *reinterpret_cast<Vector*>(out.data + (4 * index - quads.skipped)) = {
        out.from_word(words.x), out.from_word(words.y), out.from_word(words.z),
        out.from_word(words.w)};
  }
}

/// Through shared memory, so that neighbouring threads still store neighbouring elements.
template <class Output>
__device__ __forceinline__ void store_each_word(const Quads& quads, int64_t tile,
                                                const Output& out) {
  __shared__ uint4 staged[kTileQuads];
  for (int i = threadIdx.x; i < kTileQuads; i += kThreads) {
    staged[i] = quads.at(tile * kTileQuads + i);
  }
  __syncthreads();
  for (int i = threadIdx.x; i < kTileWords; i += kThreads) {
    const int64_t index = tile * kTileWords - quads.skipped + i;
    if (out.has(index)) out.put(index, reinterpret_cast<const uint32_t*>(staged)[i]);
  }
  __syncthreads();
}

template <class Output>
__global__ void __launch_bounds__(kThreads)
    curand_philox_tiles(Quads quads, const __grid_constant__ Output out) {
  for (int64_t tile = blockIdx.x; tile < quads.tiles; tile += gridDim.x) {
    const int64_t begin = tile * kTileWords - quads.skipped;
    if (quads.aligned && begin >= 0 && begin + kTileWords <= out.size) {
      store_whole_quads(quads, tile, out);
    } else {
      store_each_word(quads, tile, out);
    }
  }
}

}  // namespace

void fill_curand_philox(uint64_t seed, uint64_t first, const Tensor& out,
                        const Execution& execution) {
  const int skipped = first % 4;
  const bool aligned = out.is_dense() && reinterpret_cast<uintptr_t>(out.data) / 4 % 4 == first % 4;
  const Quads quads{seed, first / 4, skipped, aligned, ceil_div(skipped + out.size(), kTileWords)};
  launch_as_u32_or_f32(out, [&](auto output) {
    curand_philox_tiles<<<grid_for(quads.tiles, execution), kThreads, 0,
                          as_stream(execution.stream)>>>(quads, output);
  });
}

}  // namespace rngcheck::cuda
