// The two ways in which a framework's threads share out a tensor. A column stands for one or more
// of those threads, and a row for one step of each. `Lanes` turns four words into `kCount` values.
#pragma once

#include <cstdint>
#include "impl/base/grid_spec.hpp"
#include "impl/cuda/philox.cuh"
#include "impl/cuda/tiles.cuh"

namespace rngcheck::cuda {

/// A thread's four words number `step`, for an offset that starts a block.
__device__ __forceinline__ uint4 aligned_words(const detail::Grid& grid, uint64_t thread,
                                               uint64_t step) {
  return philox_block(grid.seed, thread, grid.offset / 4 + step);
}

/// The same for any offset.
__device__ __forceinline__ uint4 thread_words(const detail::Grid& grid, uint64_t thread,
                                              uint64_t step) {
  const uint4 a = aligned_words(grid, thread, step);
  const int shift = grid.offset % 4;
  if (shift == 0) return a;
  const uint4 b = aligned_words(grid, thread, step + 1);
  if (shift == 1) return {a.y, a.z, a.w, b.x};
  return shift == 2 ? uint4{a.z, a.w, b.x, b.y} : uint4{a.w, b.x, b.y, b.z};
}

/// Turns of one element: a thread's values lie a whole grid apart. A tile plays `kThreads`
/// neighbouring threads, so that it can store wide; more than one needs an aligned offset.
template <class Lanes, int kThreads>
struct SpreadLayout {
  static constexpr int kRuns = Lanes::kCount;
  static constexpr int kWidth = kThreads;

  detail::Grid grid;
  Lanes lanes;

  TileRange cover(int64_t first, int64_t last) const {
    const int64_t row_size = kRuns * grid.threads;
    return {first / row_size, last / row_size + 1, 0, grid.threads / kWidth};
  }
  __device__ int64_t start(int64_t row, int64_t column) const {
    return row * kRuns * grid.threads + column * kWidth;
  }
  __device__ int64_t run_distance() const { return grid.threads; }

  template <class Value>
  __device__ void draw(int64_t row, int64_t column, Pack<Value, kWidth> (&runs)[kRuns]) const {
#pragma unroll
    for (int i = 0; i < kWidth; ++i) {
      // No GPU has 2^32 threads, and a known zero in the counter saves work.
      const uint32_t thread = static_cast<uint32_t>(column) * kWidth + i;
      const auto values =
          lanes(kWidth == 1 ? thread_words(grid, thread, row) : aligned_words(grid, thread, row));
#pragma unroll
      for (int run = 0; run < kRuns; ++run) runs[run].at[i] = values.at[run];
    }
  }
};

/// Turns of `kTurn` consecutive elements, one word each.
template <class Lanes, int kTurn>
struct TurnLayout {
  static_assert(Lanes::kCount == 4, "a turn takes one word an element");
  static constexpr int kRuns = 1;
  static constexpr int kWidth = kTurn;

  detail::Grid grid;
  Lanes lanes;

  TileRange cover(int64_t first, int64_t last) const {
    const int64_t first_row = first / kTurn / grid.threads;
    const int64_t last_row = last / kTurn / grid.threads;
    if (first_row != last_row) return {first_row, last_row + 1, 0, grid.threads};
    return {first_row, last_row + 1, first / kTurn % grid.threads, last / kTurn % grid.threads + 1};
  }
  __device__ int64_t start(int64_t row, int64_t column) const {
    return (row * grid.threads + column) * kTurn;
  }
  __device__ int64_t run_distance() const { return 0; }

  template <class Value>
  __device__ void draw(int64_t row, int64_t column, Pack<Value, kWidth> (&runs)[kRuns]) const {
    if (kTurn == 2 && grid.keeps_words) {
      const auto values = lanes(thread_words(grid, column, row / 2));
      runs[0].at[0] = row % 2 == 0 ? values.at[0] : values.at[2];
      runs[0].at[1] = row % 2 == 0 ? values.at[1] : values.at[3];
      return;
    }
    constexpr int kSteps = (kTurn + 3) / 4;
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      const auto values = lanes(thread_words(grid, column, row * kSteps + step));
#pragma unroll
      for (int i = 0; i < kTurn / kSteps; ++i) runs[0].at[4 * step + i] = values.at[i];
    }
  }
};

/// Runs turns of one element, `kWidth` threads to a tile where the sink and the offset allow it.
template <int kWidth, class Lanes, class Sink>
void launch_spread(const detail::Grid& grid, const Lanes& lanes, const Sink& sink, int64_t first,
                   const Tensor& out, const Execution& execution) {
  if (grid.offset % 4 == 0 && sink.holds_runs(kWidth, first)) {
    launch_tile_kernel<true>(SpreadLayout<Lanes, kWidth>{grid, lanes}, sink, first, out, execution);
  } else {
    launch_tiles(SpreadLayout<Lanes, 1>{grid, lanes}, sink, first, out, execution);
  }
}

}  // namespace rngcheck::cuda
