// MXNet gives each state a thread and a contiguous run of the output, so its stores are scattered.
// Philox can start anywhere: here neighbouring threads make neighbouring groups of one run.
#include <algorithm>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "impl/cuda/curand_transforms.cuh"
#include "impl/cuda/elements.cuh"
#include "impl/cuda/mxnet_pool.hpp"
#include "impl/cuda/philox.cuh"
#include "impl/cuda/status.hpp"
#include "impl/shared/strides.hpp"

namespace rngcheck::cuda {
namespace {

using detail::MxnetDraw;
using detail::MxnetStates;

constexpr int kThreads = 256;
constexpr int64_t kMostBlocks = 8192;

// A rule turns four consecutive words into a group of elements.

struct BitsRule {
  using Group = Pack<uint32_t, 4>;
  static constexpr bool kPaired = false;

  __device__ Group operator()(uint4 words) const { return {words.x, words.y, words.z, words.w}; }
};

template <class Element>
struct Scaling {
  Working<Element> scale;
  Working<Element> shift;

  __device__ Element apply(Working<Element> x) const {
    return static_cast<Element>(fma(x, scale, shift));
  }
};

template <class Element>
struct UniformRule : Scaling<Element> {
  using Group = Pack<Element, 4>;
  static constexpr bool kPaired = false;

  __device__ Element of(uint32_t word) const {
    if constexpr (sizeof(Element) == 8) {
      return this->apply(__uint2double_rn(~word) * 0x1p-32);
    } else {
      return this->apply(1 - curand_unit(word));
    }
  }
  __device__ Group operator()(uint4 words) const {
    return {of(words.x), of(words.y), of(words.z), of(words.w)};
  }
};

template <class Element>
struct NormalRule : Scaling<Element> {
  using Group = Pack<Element, sizeof(Element) == 8 ? 2 : 4>;
  static constexpr bool kPaired = true;

  __device__ Group operator()(uint4 words) const {
    if constexpr (sizeof(Element) == 8) {
      const double2 z = curand_normals(words);
      return {this->apply(z.x), this->apply(z.y)};
    } else {
      const float2 y = curand_normals(words.x, words.y);
      const float2 z = curand_normals(words.z, words.w);
      return {this->apply(y.x), this->apply(y.y), this->apply(z.x), this->apply(z.y)};
    }
  }
};

/// The same draws of each of some neighbouring states.
struct Tile {
  uint32_t key;
  uint32_t first_state;
  uint32_t states;
  /// The word at which each state's first group starts.
  uint64_t origin;
  /// So many elements of that group are left out, and the next `draws` are written.
  int skipped;
  int64_t draws;
  /// Where in the output the first state's draws start, and how much later each next state's do.
  int64_t index;
  int64_t step;
};

/// Work items are numbered state by state, and a thread's are a whole grid apart.
struct Walk {
  int64_t groups_per_state;
  uint32_t state_stride;
  int64_t group_stride;
};

/// The four words that start `lane` words into a block.
__device__ __forceinline__ uint4 straddle(uint4 block, uint4 next, int lane) {
  if (lane == 1) return {block.y, block.z, block.w, next.x};
  if (lane == 2) return {block.z, block.w, next.x, next.y};
  return {block.w, next.x, next.y, next.z};
}

/// Spelled out, because nvcc splits a plain assignment of the group into a store an element.
template <class Group>
__device__ __forceinline__ void store_group(void* to, const Group& group) {
  using Vector = std::conditional_t<sizeof(Group) == 8, uint2, uint4>;
  Vector vectors[sizeof(Group) / sizeof(Vector)];
  memcpy(vectors, &group, sizeof(Group));
#pragma unroll
  for (size_t i = 0; i < std::size(vectors); ++i) __stwb(static_cast<Vector*>(to) + i, vectors[i]);
}

template <class Rule, class Element>
__global__ void __launch_bounds__(kThreads)
    pool_kernel(const Tile tile, const Walk walk, const Rule rule, Element* out,
                const __grid_constant__ detail::Strides strides) {
  using Group = typename Rule::Group;
  const bool dense = strides.is_dense();
  const int64_t item = blockIdx.x * kThreads + threadIdx.x;
  auto state = static_cast<uint32_t>(item / walk.groups_per_state);
  int64_t group = item - state * walk.groups_per_state;
  while (state < tile.states) {
    const uint32_t subsequence = tile.first_state + state;
    const uint64_t block = tile.origin / 4 + group;
    uint4 words = philox_block(tile.key, subsequence, block);
    if constexpr (Rule::kPaired) {
      const int lane = tile.origin % 4;
      if (lane != 0) words = straddle(words, philox_block(tile.key, subsequence, block + 1), lane);
    }
    const Group values = rule(words);

    const int64_t draw = group * Group::kSize - tile.skipped;
    const int64_t index = tile.index + state * tile.step + draw;
    const bool whole = draw >= 0 && draw + Group::kSize <= tile.draws;
    if (dense && whole && reinterpret_cast<uintptr_t>(out + index) % sizeof(Group) == 0) {
      store_group(out + index, values);
    } else {
#pragma unroll
      for (int i = 0; i < Group::kSize; ++i) {
        if (draw + i < 0 || draw + i >= tile.draws) continue;
        out[dense ? index + i : strides.position(index + i)] = values.at[i];
      }
    }

    state += walk.state_stride;
    group += walk.group_stride;
    if (group >= walk.groups_per_state) {
      group -= walk.groups_per_state;
      ++state;
    }
  }
}

template <class Rule>
class Filler {
 public:
  Filler(Rule rule, const MxnetStates& states, int64_t step, int64_t first, const Tensor& out,
         const Execution& execution)
      : rule_(rule),
        states_(states),
        step_(step),
        first_(first),
        out_(out),
        execution_(execution) {}

  /// At most three rectangles: the end of a state's run, whole runs, and the start of one.
  void fill(int64_t begin, int64_t end) const {
    while (begin < end) {
      const int64_t turn = begin % step_;
      const int64_t draws = std::min(step_ - turn, end - begin);
      const int64_t states = draws == step_ ? (end - begin) / step_ : 1;
      fill_rectangle(begin, states, turn, draws);
      begin += states * draws;
    }
  }

 private:
  using Element = std::remove_extent_t<decltype(Rule::Group::at)>;
  static constexpr int kGroup = Rule::Group::kSize;

  void fill_rectangle(int64_t begin, int64_t states, int64_t turn, int64_t draws) const {
    if constexpr (Rule::kPaired) {
      if (!states_.spare) return launch(begin, states, states_.position, turn, draws);
      if (turn > 0) return launch(begin, states, states_.position, turn - 1, draws);
      launch(begin, states, *states_.spare, 1, 1);
      if (draws > 1) launch(begin + 1, states, states_.position, 0, draws - 1);
    } else {
      // One word an element, so groups can be whole blocks wherever the states stand.
      const int lane = states_.position % 4;
      launch(begin, states, states_.position - lane, turn + lane, draws);
    }
  }

  /// Writes `draws` elements a state, after the first `skipped` of those made from word `origin`
  /// on.
  void launch(int64_t begin, int64_t states, uint64_t origin, int64_t skipped,
              int64_t draws) const {
    const Tile tile{.key = states_.key,
                    .first_state = static_cast<uint32_t>(begin / step_),
                    .states = static_cast<uint32_t>(states),
                    .origin = origin + skipped / kGroup * 4,
                    .skipped = static_cast<int>(skipped % kGroup),
                    .draws = draws,
                    .index = begin - first_,
                    .step = step_};
    const int64_t groups = (tile.skipped + draws + kGroup - 1) / kGroup;
    int64_t blocks = std::min((groups * states + kThreads - 1) / kThreads, kMostBlocks);
    if (execution_.workers > 0) blocks = std::min<int64_t>(blocks, execution_.workers);
    const int64_t threads = blocks * kThreads;
    const Walk walk{groups, static_cast<uint32_t>(threads / groups), threads % groups};
    pool_kernel<<<static_cast<int>(blocks), kThreads, 0, as_stream(execution_.stream)>>>(
        tile, walk, rule_, static_cast<Element*>(out_.data), detail::Strides(out_));
    check(cudaGetLastError(), "launching the MXNet pool kernel");
  }

  Rule rule_;
  const MxnetStates& states_;
  int64_t step_;
  int64_t first_;
  const Tensor& out_;
  const Execution& execution_;
};

}  // namespace

void fill_mxnet_gpu(const MxnetDraw& draw, const MxnetStates& states, int64_t step, int64_t begin,
                    int64_t end, int64_t first, const Tensor& out, const Execution& execution) {
  const DeviceScope scope(out.device.index);
  const auto fill = [&](auto rule) {
    Filler<decltype(rule)>(rule, states, step, first, out, execution).fill(begin, end);
  };
  if (draw.kind == MxnetDraw::Kind::bits) return fill(BitsRule{});
  visit_float(draw.dtype, [&](auto element) {
    using Element = decltype(element);
    const Scaling<Element> scaling{draw.scale, draw.shift};
    if (draw.kind == MxnetDraw::Kind::uniform) return fill(UniformRule<Element>{scaling});
    fill(NormalRule<Element>{scaling});
  });
}

}  // namespace rngcheck::cuda
