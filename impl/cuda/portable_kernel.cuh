// The one kernel of the `portable` stream. A Draw makes a pack of values from its place in the
// stream, and a Sink takes them to memory: a pack at once, or one by one at any stride.
#pragma once

#include <algorithm>

#include "impl/cuda/elements.cuh"
#include "impl/cuda/philox.cuh"
#include "impl/cuda/portable.hpp"
#include "impl/cuda/status.hpp"

namespace rngcheck::cuda::portable {

inline constexpr int kThreads = 256;
inline constexpr int kWarp = 32;

/// How a Sink can reach the elements of all its tensors, from the slowest way to the fastest.
enum class Access { strided, dense, packed };

template <class Element>
struct View {
  Element* data = nullptr;
  detail::Strides strides;

  View() = default;
  explicit View(const Tensor& tensor) : data(static_cast<Element*>(tensor.data)), strides(tensor) {}

  template <int kCount>
  Access access() const {
    if (!strides.is_dense()) return Access::strided;
    const bool aligned = reinterpret_cast<uintptr_t>(data) % alignof(Pack<Element, kCount>) == 0;
    return aligned ? Access::packed : Access::dense;
  }

  template <Access kAccess>
  __device__ Element& element(int64_t index) const {
    return data[kAccess == Access::strided ? strides.position(index) : index];
  }

  template <int kCount>
  __device__ Pack<Element, kCount>& pack(int64_t index) const {
    return reinterpret_cast<Pack<Element, kCount>*>(data)[index];
  }
};

template <class Element, bool kDown, class Value>
__device__ Element narrowed(Value value) {
  if constexpr (std::is_same_v<Element, __half>) {
    return kDown ? __float2half_rd(value) : __float2half_rn(value);
  } else if constexpr (std::is_same_v<Element, __nv_bfloat16>) {
    return kDown ? __float2bfloat16_rd(value) : __float2bfloat16_rn(value);
  } else {
    return value;
  }
}

template <class Transform, class Element, int kCount = Pack<Element>::kSize>
struct Draw {
  using Values = Pack<Element, kCount>;
  static constexpr int kWords = detail::kWordsPerValue<Transform>;
  static constexpr int kBlocks = kCount * kWords / kWordsPerBlock;
  static_assert(kCount * kWords % kWordsPerBlock == 0, "a pack takes whole Philox blocks");

  Transform transform;

  __device__ __forceinline__ Values operator()(const Position& start, int64_t pack) const {
    const uint64_t first = start.offset / kWordsPerBlock + static_cast<uint64_t>(pack) * kBlocks;
    uint32_t words[kCount * kWords];
#pragma unroll
    for (int i = 0; i < kBlocks; ++i) {
      const uint4 block = philox_block(start.seed, start.subsequence, first + i);
      words[4 * i] = block.x;
      words[4 * i + 1] = block.y;
      words[4 * i + 2] = block.z;
      words[4 * i + 3] = block.w;
    }
    Values values;
#pragma unroll
    for (int i = 0; i < kCount; i += 2) {
      const auto pair = detail::transform_pair(transform, words + i * kWords);
      values.at[i] = narrowed<Element, detail::kRoundsDown<Transform>>(pair[0]);
      values.at[i + 1] = narrowed<Element, detail::kRoundsDown<Transform>>(pair[1]);
    }
    return values;
  }
};

/// A warp's packs go through shared memory, so that its lanes still reach neighbouring elements.
template <class Drawer, class Sink>
__device__ __forceinline__ void run_by_element(const Drawer& draw, const Sink& sink,
                                               const Position& start, int64_t first_pack, int64_t n,
                                               bool dense) {
  using Values = typename Drawer::Values;
  constexpr int kCount = Values::kSize;
  __shared__ Values staged[kThreads];
  const int lane = threadIdx.x % kWarp;
  const int warp_start = threadIdx.x - lane;
  using Value = std::remove_extent_t<decltype(Values::at)>;
  const Value* const mine = reinterpret_cast<const Value*>(staged + warp_start) + lane;
  for (int64_t pack = first_pack + int64_t{blockIdx.x} * kThreads + warp_start; pack * kCount < n;
       pack += int64_t{gridDim.x} * kThreads) {
    staged[threadIdx.x] = draw(start, pack + lane);
    __syncwarp();
    const int64_t first = pack * kCount + lane;
    if (dense && (pack + kWarp) * kCount <= n) {
#pragma unroll
      for (int i = 0; i < kCount * kWarp; i += kWarp) {
        sink.template take<Access::dense>(first + i, mine[i]);
      }
    } else {
#pragma unroll 1
      for (int i = 0; i < kCount * kWarp && first + i < n; i += kWarp) {
        sink.template take<Access::strided>(first + i, mine[i]);
      }
    }
    __syncwarp();
  }
}

/// The first `packs` packs go to memory whole, and what is left of the `n` elements one by one.
template <class Drawer, class Sink>
__global__ void __launch_bounds__(kThreads)
    run(const __grid_constant__ Drawer draw, const __grid_constant__ Sink sink, Origin origin,
        int64_t packs, int64_t n, bool dense) {
  Position start = origin.position;
  if (origin.state != nullptr) {
    start = origin.state->position;
    if (origin.words > kLastOffset - start.offset) return;
  }
#pragma unroll 1
  for (int64_t pack = int64_t{blockIdx.x} * kThreads + threadIdx.x; pack < packs;
       pack += int64_t{gridDim.x} * kThreads) {
    sink.take_pack(pack, draw(start, pack));
  }
  if (packs * Drawer::Values::kSize < n) run_by_element(draw, sink, start, packs, n, dense);
}

/// A thread takes several packs, which spreads the cost of the key schedule, only once there are
/// enough blocks to fill any GPU several times over.
inline unsigned block_count(int64_t packs, int most_per_thread, int workers) {
  constexpr int64_t kPlenty = 4096;
  const int64_t tiles = (packs + kThreads - 1) / kThreads;
  const int64_t per_thread = std::clamp<int64_t>(tiles / kPlenty, 1, most_per_thread);
  return std::min<int64_t>((tiles + per_thread - 1) / per_thread,
                           workers > 0 ? workers : INT32_MAX);
}

template <class Drawer, class Sink>
void launch(const Drawer& draw, const Sink& sink, const Tensor& out, const Origin& origin,
            const Execution& execution) {
  constexpr int kCount = Drawer::Values::kSize;
  const int64_t n = out.size();
  const Access access = sink.access();
  const unsigned blocks =
      block_count((n + kCount - 1) / kCount, Sink::kPacksPerThread, execution.workers);
  const DeviceScope scope(out.device.index);
  run<<<blocks, kThreads, 0, as_stream(execution.stream)>>>(
      draw, sink, origin, access == Access::packed ? n / kCount : 0, n, access != Access::strided);
  check(cudaGetLastError(), "launching a portable kernel");
}

}  // namespace rngcheck::cuda::portable
