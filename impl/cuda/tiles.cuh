// One kernel for any layout and any destination.
//
// A layout cuts a call into tiles, numbered by row and column. One thread draws a tile, which is
// `kRuns` runs of `kWidth` consecutive values, `run_distance()` apart from `start(row, column)` on.
// A sink takes the runs, each in one instruction where its tensors are dense and aligned.
#pragma once

#include <algorithm>

#include "impl/cpu/strides.hpp"
#include "impl/cuda/elements.cuh"
#include "impl/cuda/status.hpp"

namespace rngcheck::cuda {

/// Elements in a wide run. Sixteen one-byte elements would need too many registers.
template <class Element>
inline constexpr int kWideRun = std::min<int>(8, 16 / sizeof(Element));

/// The tiles that hold a part of a call.
struct TileRange {
  int64_t first_row, end_row, first_column, end_column;
};

/// A tensor as a kernel sees it.
template <class Element>
struct TensorView {
  Element* data = nullptr;
  detail::Strides strides;

  TensorView() = default;
  explicit TensorView(const Tensor& tensor)
      : data(static_cast<Element*>(tensor.data)), strides(tensor) {}

  /// Whether runs of `width` are aligned, if element 0 here is element `first` of the call.
  bool holds_runs(int width, int64_t first) const {
    const uintptr_t element_zero = reinterpret_cast<uintptr_t>(data) / sizeof(Element) - first;
    return strides.is_dense() && element_zero % width == 0;
  }

  __device__ Element& operator[](int64_t index) const { return data[strides.position(index)]; }

  template <int kWidth>
  __device__ Pack<Element, kWidth>& run(int64_t index) const {
    return *reinterpret_cast<Pack<Element, kWidth>*>(data + index);
  }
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
    out.template run<kWidth>(index) = values;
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
  bool holds_runs;
};

/// For ragged ends and strided tensors. Out of line, to keep the common path small.
template <class Sink, int kWidth>
__device__ __noinline__ void put_one_by_one(const TileTarget<Sink>& target, int64_t index,
                                            Pack<typename Sink::Value, kWidth> values) {
#pragma unroll
  for (int i = 0; i < kWidth; ++i) {
    if (index + i >= 0 && index + i < target.count) target.sink.put(index + i, values.at[i]);
  }
}

template <class Layout, class Sink>
__device__ __forceinline__ void write_tile(const Layout& layout, const TileTarget<Sink>& target,
                                           int64_t row, int64_t column) {
  constexpr int kRuns = Layout::kRuns;
  constexpr int kWidth = Layout::kWidth;
  const int64_t start = layout.start(row, column) - target.first;
  const auto index_of = [&](int run) { return start + run * layout.run_distance(); };
  const auto is_whole = [&](int run) {
    return target.holds_runs && index_of(run) >= 0 && index_of(run) + kWidth <= target.count;
  };
  if (start >= target.count || index_of(kRuns - 1) + kWidth <= 0) return;

  // The loads go first, so that drawing hides their latency.
  typename Sink::template Input<kWidth> inputs[kRuns] = {};
#pragma unroll
  for (int run = 0; run < kRuns; ++run) {
    if (is_whole(run)) inputs[run] = target.sink.template load_run<kWidth>(index_of(run));
  }
  Pack<typename Sink::Value, kWidth> runs[kRuns];
  layout.draw(row, column, runs);
#pragma unroll
  for (int run = 0; run < kRuns; ++run) {
    if (is_whole(run)) {
      target.sink.template put_run<kWidth>(index_of(run), inputs[run], runs[run]);
    } else if (index_of(run) < target.count) {
      put_one_by_one<Sink, kWidth>(target, index_of(run), runs[run]);
    }
  }
}

inline constexpr int kTileThreads = 256;

template <class Layout, class Sink>
__global__ void __launch_bounds__(kTileThreads)
    write_tiles(const __grid_constant__ Layout layout,
                const __grid_constant__ TileTarget<Sink> target, const TileRange range) {
  const int64_t own_column = range.first_column + int64_t{blockIdx.x} * kTileThreads + threadIdx.x;
  const int64_t column_step = int64_t{gridDim.x} * kTileThreads;
  for (int64_t row = range.first_row + blockIdx.y; row < range.end_row; row += gridDim.y) {
    for (int64_t column = own_column; column < range.end_column; column += column_step) {
      write_tile(layout, target, row, column);
    }
  }
}

/// Writes the call's elements from `first` on into `sink`, whose output is `out`.
template <class Layout, class Sink>
void launch_tiles(const Layout& layout, const Sink& sink, int64_t first, const Tensor& out,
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
  const TileTarget<Sink> target{sink, first, count, sink.holds_runs(Layout::kWidth, first)};

  const DeviceScope scope(out.device.index);
  write_tiles<<<blocks, kTileThreads, 0, as_stream(execution.stream)>>>(layout, target, range);
  check(cudaGetLastError(), "launching a kernel");
}

/// Writes `values(i)` as element `i`, in wide runs where the sink can take them.
template <int kWidth, class Values, class Sink>
void launch_by_index(const Values& values, const Sink& sink, const Tensor& out,
                     const Execution& execution) {
  if (sink.holds_runs(kWidth, 0)) {
    launch_tiles(IndexLayout<Values, kWidth>{values}, sink, 0, out, execution);
  } else {
    launch_tiles(IndexLayout<Values, 1>{values}, sink, 0, out, execution);
  }
}

}  // namespace rngcheck::cuda
