// One kernel for any layout and any destination.
//
// A layout cuts a call into tiles, numbered by row and column. One thread draws a tile, which is
// `kRuns` runs of `kWidth` consecutive values, `run_distance()` apart from `start(row, column)` on.
// A sink takes the runs, each in one instruction where its tensors are dense and aligned.
#pragma once

#include <algorithm>
#include <cstdint>

#include "impl/cuda/elements.cuh"
#include "impl/cuda/status.hpp"
#include "impl/cuda/tensor_view.cuh"

namespace rngcheck::cuda {

/// Elements in a wide run. Sixteen one-byte elements would need too many registers.
template <class Element>
inline constexpr int kWideRun = std::min<int>(8, 16 / sizeof(Element));

/// The tiles that hold a part of a call.
struct TileRange {
  int64_t first_row, end_row, first_column, end_column;
};

/// The sink that writes values as they are.
template <class Element>
struct StoreSink {
  using Value = Element;
  template <int kWidth>
  struct Input {};

  TensorView<Element> out;

  bool holds_runs(int width, int64_t first) const { return out.holds_runs(width, first); }

  template <int kWidth>
  __device__ Input<kWidth> load_run(int64_t /*index*/) const {
    return {};
  }
  template <int kWidth>
  __device__ void put_run(int64_t index, Input<kWidth>, const Pack<Value, kWidth>& values) const {
    out.store(index, values);
  }
  __device__ void put(int64_t index, Value value) const { out[index] = value; }
};

/// The layout whose element `i` is `values(i)`.
template <class Values, int kRunWidth>
struct IndexLayout {
  static constexpr int kRuns = 1;
  static constexpr int kWidth = kRunWidth;

  Values values;

  TileRange cover(int64_t first, int64_t last) const {
    return {0, 1, first / kWidth, last / kWidth + 1};
  }
  __device__ int64_t start(int64_t /*row*/, int64_t column) const { return column * kWidth; }
  __device__ int64_t run_distance() const { return 0; }

  template <class Value>
  __device__ void draw(int64_t /*row*/, int64_t column, Pack<Value, kWidth> (&runs)[kRuns]) const {
#pragma unroll
    for (int i = 0; i < kWidth; ++i) runs[0].at[i] = values(column * kWidth + i);
  }
};

/// The elements of a call that one launch writes, and where to.
template <class Sink>
struct TileTarget {
  Sink sink;
  int64_t first;
  int64_t count;

  __device__ bool holds(int64_t index, int width) const {
    return index >= 0 && index + width <= count;
  }
};

/// Writes a tile whose first run is at `start` into a sink that holds runs.
template <class Layout, class Sink>
__device__ __forceinline__ void write_runs(const Layout& layout, const TileTarget<Sink>& target,
                                           int64_t row, int64_t column, int64_t start) {
  constexpr int kWidth = Layout::kWidth;
  const Sink& sink = target.sink;
  // The loads go first, so that drawing hides their latency.
  typename Sink::template Input<kWidth> inputs[Layout::kRuns] = {};
#pragma unroll
  for (int run = 0; run < Layout::kRuns; ++run) {
    const int64_t index = start + run * layout.run_distance();
    if (target.holds(index, kWidth)) inputs[run] = sink.template load_run<kWidth>(index);
  }
  Pack<typename Sink::Value, kWidth> runs[Layout::kRuns];
  layout.draw(row, column, runs);
#pragma unroll
  for (int run = 0; run < Layout::kRuns; ++run) {
    const int64_t index = start + run * layout.run_distance();
    if (target.holds(index, kWidth)) {
      sink.template put_run<kWidth>(index, inputs[run], runs[run]);
    } else if (kWidth > 1 && index < target.count) {
#pragma unroll
      for (int i = 0; i < kWidth; ++i) {
        if (!target.holds(index + i, 1)) continue;
        sink.template put_run<1>(index + i, sink.template load_run<1>(index + i),
                                 {{runs[run].at[i]}});
      }
    }
  }
}

/// Out of line, because strided addressing is long.
template <class Sink>
__device__ __noinline__ void put_element(const Sink& sink, int64_t index,
                                         typename Sink::Value value) {
  sink.put(index, value);
}

/// The same as `write_runs` for any strides and alignment.
template <class Layout, class Sink>
__device__ __forceinline__ void write_elements(const Layout& layout, const TileTarget<Sink>& target,
                                               int64_t row, int64_t column, int64_t start) {
  Pack<typename Sink::Value, Layout::kWidth> runs[Layout::kRuns];
  layout.draw(row, column, runs);
#pragma unroll
  for (int i = 0; i < Layout::kRuns * Layout::kWidth; ++i) {
    const int run = i / Layout::kWidth;
    const int within = i % Layout::kWidth;
    const int64_t index = start + run * layout.run_distance() + within;
    if (target.holds(index, 1)) put_element(target.sink, index, runs[run].at[within]);
  }
}

inline constexpr int kTileThreads = 256;

template <bool kHoldsRuns, class Layout, class Sink>
__global__ void __launch_bounds__(kTileThreads)
    write_tiles(const __grid_constant__ Layout layout,
                const __grid_constant__ TileTarget<Sink> target, const TileRange range) {
  const int64_t own_column = range.first_column + int64_t{blockIdx.x} * kTileThreads + threadIdx.x;
  const int64_t column_step = int64_t{gridDim.x} * kTileThreads;
  for (int64_t row = range.first_row + blockIdx.y; row < range.end_row; row += gridDim.y) {
    for (int64_t column = own_column; column < range.end_column; column += column_step) {
      const int64_t start = layout.start(row, column) - target.first;
      const int64_t end = start + (Layout::kRuns - 1) * layout.run_distance() + Layout::kWidth;
      if (start >= target.count || end <= 0) continue;
      if constexpr (kHoldsRuns) {
        write_runs(layout, target, row, column, start);
      } else {
        write_elements(layout, target, row, column, start);
      }
    }
  }
}

template <bool kHoldsRuns, class Layout, class Sink>
void launch_tile_kernel(const Layout& layout, const Sink& sink, int64_t first, const Tensor& out,
                        const Execution& execution) {
  constexpr int64_t kMostBlocks = 65535;  // The limit of a grid's second axis.
  const int64_t count = out.size();
  if (count == 0) return;
  const TileRange range = layout.cover(first, first + count - 1);
  const int64_t most =
      execution.workers == 0 ? kMostBlocks : std::min<int64_t>(execution.workers, kMostBlocks);
  const int64_t columns = range.end_column - range.first_column;
  const int64_t across = std::min((columns + kTileThreads - 1) / kTileThreads, most);
  const dim3 blocks(across, std::min(range.end_row - range.first_row, most / across));
  const TileTarget<Sink> target{sink, first, count};

  const DeviceScope scope(out.device.index);
  write_tiles<kHoldsRuns>
      <<<blocks, kTileThreads, 0, as_stream(execution.stream)>>>(layout, target, range);
  check(cudaGetLastError(), "launching a kernel");
}

/// Writes the call's elements from `first` on into `sink`, whose output is `out`.
template <class Layout, class Sink>
void launch_tiles(const Layout& layout, const Sink& sink, int64_t first, const Tensor& out,
                  const Execution& execution) {
  if (sink.holds_runs(Layout::kWidth, first)) {
    launch_tile_kernel<true>(layout, sink, first, out, execution);
  } else {
    launch_tile_kernel<false>(layout, sink, first, out, execution);
  }
}

/// Writes `values(i)` as element `i`, in wide runs where the sink can take them.
template <int kWidth, class Values, class Sink>
void launch_by_index(const Values& values, const Sink& sink, const Tensor& out,
                     const Execution& execution) {
  if (sink.holds_runs(kWidth, 0)) {
    launch_tile_kernel<true>(IndexLayout<Values, kWidth>{values}, sink, 0, out, execution);
  } else {
    launch_tiles(IndexLayout<Values, 1>{values}, sink, 0, out, execution);
  }
}

}  // namespace rngcheck::cuda
