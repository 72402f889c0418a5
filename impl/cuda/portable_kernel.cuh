// The one kernel of the `portable` stream, and of the streams that spend a counter on each element.
// A Drawer makes a pack of values from `kBlocks` consecutive counters, and a Sink takes them to
// memory: a pack at once, or one by one at any stride.
#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "impl/cuda/elements.cuh"
#include "impl/cuda/grid_loop.cuh"
#include "impl/cuda/philox.cuh"
#include "impl/cuda/portable.hpp"
#include "impl/cuda/status.hpp"

namespace rngcheck::cuda::portable {

inline constexpr int kThreads = 256;
inline constexpr int kWarp = 32;

/// False if the call does not fit in what is left of the stream.
__device__ __forceinline__ bool find_start(const Origin& origin, Position& start) {
  start = origin.position;
  if (origin.state == nullptr) return true;
  start = origin.state->position;
  return origin.words <= kLastOffset - start.offset;
}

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

  /// How many elements come before the first whose address is a multiple of `count` elements.
  __device__ int elements_to_boundary(int count) const {
    return -(reinterpret_cast<uintptr_t>(data) / sizeof(Element)) % count;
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

/// A tile's most steps. Long tiles spread the cost of setting one up, but memory serves short ones
/// better, as the addresses in flight then lie closer together.
inline constexpr int kStepsIfMemoryBound = 4;
inline constexpr int kStepsIfComputeBound = 16;

template <class Transform>
inline constexpr bool kIsCheap = std::is_same_v<Transform, detail::BitsTransform>;
template <class Real>
inline constexpr bool kIsCheap<detail::UnitTransform<Real>> = true;
template <class Real>
inline constexpr bool kIsCheap<detail::UniformTransform<Real>> = true;
template <class Integer, class Bits>
inline constexpr bool kIsCheap<detail::RandintTransform<Integer, Bits>> = true;

template <class Transform, class Element, int kCount = Pack<Element>::kSize>
struct Draw {
  using Values = Pack<Element, kCount>;
  static constexpr int kWords = detail::kWordsPerValue<Transform>;
  static constexpr int kBlocks = kCount * kWords / kWordsPerBlock;
  static_assert(kCount * kWords % kWordsPerBlock == 0, "a pack takes whole Philox blocks");
  static constexpr int kMostSteps = kIsCheap<Transform> && sizeof(Element) == 4 * kWords
                                        ? kStepsIfMemoryBound
                                        : kStepsIfComputeBound;

  Transform transform;

  __device__ static uint64_t first_block(const Position& start) {
    return start.offset / kWordsPerBlock;
  }

  /// A pack whose blocks are `block_at(0)`, `block_at(1)` and so on.
  template <class BlockAt>
  __device__ __forceinline__ Values operator()(const Position& start, BlockAt block_at) const {
    uint32_t words[kCount * kWords];
#pragma unroll
    for (int i = 0; i < kBlocks; ++i) {
      const uint4 block = philox_block(start.seed, start.subsequence, block_at(i));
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

/// The sink that writes values as they are.
template <class Element>
struct Store {
  static constexpr int kCount = Pack<Element>::kSize;
  struct Input {};

  View<Element> out;

  Access access() const { return out.template access<kCount>(); }

  __device__ void take_pack(int64_t index, const Pack<Element>& values) const {
    out.template pack<kCount>(index) = values;
  }

  template <Access kAccess>
  __device__ Input load(int64_t /*index*/) const {
    return {};
  }

  template <Access kAccess>
  __device__ void take(int64_t index, Input /*input*/, Element value) const {
    out.template element<kAccess>(index) = value;
  }
};

/// A thread block's work: some steps, in each of which every thread draws one pack.
template <class Drawer, class Sink>
struct Tile {
  using Values = typename Drawer::Values;
  using Value = std::remove_extent_t<decltype(Values::at)>;
  static constexpr int kCount = Values::kSize;
  static constexpr int kStepElements = kThreads * kCount;
  static constexpr int kStepBlocks = kThreads * Drawer::kBlocks;

  const Drawer& draw;
  const Sink& sink;
  const Position& start;
  /// Counted from the call's start.
  int64_t first_step;

  __device__ uint64_t first_block() const {
    return draw.first_block(start) + static_cast<uint64_t>(first_step) * kStepBlocks;
  }

  /// Whether the counter's high word changes within so many steps.
  __device__ bool carries(int steps) const {
    return static_cast<uint32_t>(first_block()) > UINT32_MAX - steps * kStepBlocks;
  }

  /// Without a carry, part of the first rounds is the same for the whole tile.
  template <bool kMayCarry>
  __device__ Values draw_step(int step) const {
    const uint32_t ahead = step * kStepBlocks + threadIdx.x * Drawer::kBlocks;
    return draw(start, [first = first_block(), ahead](uint32_t i) {
      if constexpr (kMayCarry) return first + ahead + i;
      return first >> 32 << 32 | (static_cast<uint32_t>(first) + ahead + i);
    });
  }

  __device__ void run_packed(int steps) const {
#pragma unroll 1
    for (int step = 0; step < steps; ++step) {
      sink.take_pack((first_step + step) * kThreads + threadIdx.x, draw_step<false>(step));
    }
  }

  /// A warp's packs go through shared memory, so that its lanes still reach neighbouring elements.
  /// They start at an aligned address, and wrap around to the elements before it.
  __device__ void run_misaligned(int steps, Values* staged) const {
    const int lane = threadIdx.x % kWarp;
    const int warp_start = threadIdx.x - lane;
    const auto* const values = reinterpret_cast<const Value*>(staged + warp_start);
    const int own = lane + sink.out.elements_to_boundary(kWarp);
    const int last = (own + (kCount - 1) * kWarp) % (kCount * kWarp);
    const auto place = [&](int i) { return i + 1 < kCount ? own + i * kWarp : last; };
    const int64_t first = first_step * kStepElements + warp_start * kCount;
    int64_t own_index = first + own;
    int64_t last_index = first + last;
    const auto index = [&](int i) { return i + 1 < kCount ? own_index + i * kWarp : last_index; };
    // Only where a step is short does the loop's own work count. Unrolled loads are slower.
#pragma unroll(Drawer::kBlocks == 1 && std::is_empty_v<typename Sink::Input> ? 4 : 1)
    for (int step = 0; step < steps;
         ++step, own_index += kStepElements, last_index += kStepElements) {
      // The loads go first: the output may be the input, so none could overtake a store.
      typename Sink::Input inputs[kCount];
#pragma unroll
      for (int i = 0; i < kCount; ++i) inputs[i] = sink.template load<Access::dense>(index(i));
      staged[threadIdx.x] = draw_step<false>(step);
      __syncwarp();
#pragma unroll
      for (int i = 0; i < kCount; ++i) {
        sink.template take<Access::dense>(index(i), inputs[i], values[place(i)]);
      }
      __syncwarp();
    }
  }

  /// The same for bytes that are only stored, which go four at a time but for a warp's two ends.
  __device__ void run_misaligned_bytes(int steps, Values* staged) const {
    constexpr int kWarpBytes = kWarp * kCount;
    const int lane = threadIdx.x % kWarp;
    const int warp_start = threadIdx.x - lane;
    const auto* const bytes = reinterpret_cast<const uint8_t*>(staged + warp_start);
    const auto* const words = reinterpret_cast<const uint32_t*>(bytes);
    const int head = sink.out.elements_to_boundary(4);
    const int at_an_end = (kWarpBytes + head - 4 + lane) % kWarpBytes;
    uint8_t* out = sink.out.data + first_step * kStepElements + warp_start * kCount;
#pragma unroll 1
    for (int step = 0; step < steps; ++step, out += kStepElements) {
      staged[threadIdx.x] = draw_step<false>(step);
      __syncwarp();
#pragma unroll
      for (int first = 0; first < kWarpBytes / 4; first += kWarp) {
        const int word = first + lane;
        if (first + kWarp == kWarpBytes / 4 && lane == kWarp - 1) continue;
        reinterpret_cast<uint32_t*>(out + head)[word] =
            __funnelshift_r(words[word], words[word + 1], 8 * head);
      }
      if (lane < 4) out[at_an_end] = bytes[at_an_end];
      __syncwarp();
    }
  }

  /// For any strides, a carry, and the end of the call's `n` elements.
  __device__ void run_carefully(int step, int64_t n, Values* staged) const {
    const int warp_start = threadIdx.x - threadIdx.x % kWarp;
    const auto* const values = reinterpret_cast<const Value*>(staged + warp_start);
    const int64_t first = (first_step + step) * kStepElements + warp_start * kCount;
    staged[threadIdx.x] = draw_step<true>(step);
    __syncwarp();
#pragma unroll 1
    for (int i = threadIdx.x % kWarp; i < kCount * kWarp && first + i < n; i += kWarp) {
      sink.template take<Access::strided>(first + i, sink.template load<Access::strided>(first + i),
                                          values[i]);
    }
    __syncwarp();
  }
};

/// How a call of `n` elements is cut into tiles.
struct Tiling {
  int64_t n;
  int64_t steps;
  /// The steps that have all their elements, in tensors without gaps.
  int64_t dense_steps;
  int steps_per_tile;
};

template <bool kPacked, class Drawer, class Sink>
__global__ void __launch_bounds__(kThreads)
    run(const __grid_constant__ Drawer draw, const __grid_constant__ Sink sink, Origin origin,
        Tiling tiling) {
  __shared__ typename Drawer::Values staged[kThreads];
  Position start;
  if (!find_start(origin, start)) return;
  const int steps = tiling.steps_per_tile;
#pragma unroll 1
  for (int64_t first = int64_t{blockIdx.x} * steps; first < tiling.steps;
       first += int64_t{gridDim.x} * steps) {
    const Tile<Drawer, Sink> tile{draw, sink, start, first};
    const bool whole = first + steps <= tiling.dense_steps;
    const int dense = whole ? steps : static_cast<int>(max(tiling.dense_steps - first, int64_t{0}));
    const int plain = tile.carries(steps) ? 0 : dense;
    if constexpr (kPacked) {
      tile.run_packed(plain);
    } else if constexpr (std::is_same_v<Sink, Store<uint8_t>>) {
      tile.run_misaligned_bytes(plain, staged);
    } else {
      tile.run_misaligned(plain, staged);
    }
#pragma unroll 1
    for (int step = plain; step < steps && first + step < tiling.steps; ++step) {
      tile.run_carefully(step, tiling.n, staged);
    }
  }
}

template <class Drawer, class Sink>
void launch(const Drawer& draw, const Sink& sink, const Tensor& out, const Origin& origin,
            const Execution& execution) {
  // A tile takes several steps only once there are enough tiles to fill any GPU twice over.
  constexpr int64_t kPlenty = 2048;
  constexpr int kStepElements = Tile<Drawer, Sink>::kStepElements;
  const int64_t n = out.size();
  const Access access = sink.access();
  Tiling tiling{n, ceil_div(n, kStepElements), access == Access::strided ? 0 : n / kStepElements};
  // A pack that takes two stores is work enough for a thread.
  const int most_steps = Drawer::Values::kSize * size_of(out.dtype) > 16 ? 1 : Drawer::kMostSteps;
  tiling.steps_per_tile = std::clamp<int64_t>(tiling.steps / kPlenty, 1, most_steps);
  const auto kernel = access == Access::packed ? run<true, Drawer, Sink> : run<false, Drawer, Sink>;
  const DeviceScope scope(out.device.index);
  kernel<<<grid_for(ceil_div(tiling.steps, tiling.steps_per_tile), execution), kThreads, 0,
           as_stream(execution.stream)>>>(draw, sink, origin, tiling);
  check(cudaGetLastError(), "launching a portable kernel");
}

}  // namespace rngcheck::cuda::portable
