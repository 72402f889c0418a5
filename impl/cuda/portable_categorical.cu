// Two launches, each with a warp for every job. The first reads all weights once and sums each
// group. The second draws a row's group from those sums, and then a class from that group.
#include <bit>
#include <cstdint>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>
#include <memory>

#include "impl/base/categorical_backends.hpp"
#include "impl/cuda/elements.cuh"
#include "impl/cuda/fault_log.cuh"
#include "impl/cuda/grid_loop.cuh"
#include "impl/cuda/philox.cuh"
#include "impl/shared/portable_tickets.hpp"

namespace rngcheck::cuda {
namespace {

using detail::GroupSum;
using detail::kClassesPerGroup;
using detail::Lottery;

constexpr int kWarp = 32;
constexpr int kWarps = 4;
constexpr int kPerLane = kClassesPerGroup / kWarp;
constexpr unsigned kAllLanes = ~0U;

struct Table {
  const void* weights;
  detail::Strides row_starts;
  int64_t class_stride;
  int64_t rows;
  int64_t classes;
  int64_t groups;
  /// For each group of each row.
  GroupSum* sums;

  template <class Element>
  __device__ const Element* address(int64_t row, int64_t index) const {
    return static_cast<const Element*>(weights) + row_starts.position(row) + index * class_stride;
  }
};

struct Draws {
  detail::RowNumbers seeds;
  detail::RowNumbers offsets;
  int64_t* out;
  detail::Strides out_strides;
  /// A place is `row * (classes + 1)` plus the bad class, or plus `classes` for an empty row.
  Fault* fault;
};

__device__ int lane() { return threadIdx.x % kWarp; }
__device__ int64_t warp_in_grid() { return thread_in_grid() / kWarp; }
__device__ int64_t warps_in_grid() { return threads_in_grid() / kWarp; }

template <class Value, class Combine>
__device__ Value across_warp(Value value, Combine combine) {
  __shared__ typename cub::WarpReduce<Value>::TempStorage storage[kWarps];
  const Value all = cub::WarpReduce<Value>(storage[threadIdx.x / kWarp]).Reduce(value, combine);
  return cub::ShuffleIndex<kWarp>(all, 0, kAllLanes);
}

__device__ int32_t highest(int32_t rank) {
  return across_warp(rank, [](int32_t a, int32_t b) { return max(a, b); });
}

/// This lane's share of a group, in any order. Classes past the row's end are `nothing`.
template <class Element>
__device__ void load_group(const Table& table, int64_t row, int64_t group, float nothing,
                           float (&values)[kPerLane]) {
  using Packed = Pack<Element>;
  const Element* const first = table.address<Element>(row, group * kClassesPerGroup);
  const int64_t left = table.classes - group * kClassesPerGroup;
  if (table.class_stride == 1 && left >= kClassesPerGroup &&
      reinterpret_cast<uintptr_t>(first) % sizeof(Packed) == 0) {
#pragma unroll
    for (int i = 0; i < kPerLane / Packed::kSize; ++i) {
      const Packed pack = reinterpret_cast<const Packed*>(first)[i * kWarp + lane()];
#pragma unroll
      for (int j = 0; j < Packed::kSize; ++j) values[i * Packed::kSize + j] = pack.at[j];
    }
    return;
  }
#pragma unroll
  for (int i = 0; i < kPerLane; ++i) {
    const int index = i * kWarp + lane();
    values[i] = index < left ? static_cast<float>(first[index * table.class_stride]) : nothing;
  }
}

template <class Element, class Scale>
__global__ void __launch_bounds__(kWarps* kWarp) sum_groups(const __grid_constant__ Table table) {
  for (int64_t job = warp_in_grid(); job < table.rows * table.groups; job += warps_in_grid()) {
    float values[kPerLane];
    load_group<Element>(table, job / table.groups, job % table.groups, Scale::kNothing, values);
    int32_t top = INT32_MIN;
#pragma unroll
    for (const float value : values) top = max(top, Scale::rank(value));
    top = highest(top);
    const Scale scale(top);
    uint64_t tickets = 0;
#pragma unroll
    for (const float value : values) tickets += detail::tickets_at(scale.level(value));
    tickets = across_warp(tickets, [](uint64_t a, uint64_t b) { return a + b; });
    if (lane() == 0) table.sums[job] = {tickets, top};
  }
}

/// Which of `count` holders has the ticket that two words draw. Each lane counts a run of them, and
/// then the warp splits the run that has the ticket, until that is one holder.
template <class TicketsOf>
__device__ int64_t winner(int64_t count, uint32_t low, uint32_t high, TicketsOf tickets_of) {
  using Scan = cub::WarpScan<__uint128_t>;
  __shared__ Scan::TempStorage storage[kWarps];
  int64_t first = 0;
  __uint128_t ticket = 0;
  for (bool is_whole = true; count > 1; is_whole = false) {
    const int64_t run = ceil_div(count, kWarp);
    __uint128_t own = 0;
#pragma unroll 8
    for (int64_t i = lane() * run; i < min((lane() + 1) * run, count); ++i)
      own += tickets_of(first + i);
    __uint128_t through = 0;
    __uint128_t total = 0;
    Scan(storage[threadIdx.x / kWarp]).InclusiveSum(own, through, total);
    if (is_whole) ticket = detail::winning_ticket(low, high, total);
    const int holder = __ffs(__ballot_sync(kAllLanes, ticket < through)) - 1;
    ticket -= cub::ShuffleIndex<kWarp>(through - own, holder, kAllLanes);
    first += holder * run;
    count = min(run, count - holder * run);
  }
  return first;
}

template <class Element, class Scale>
__device__ void report_row(const Table& table, int64_t row, Fault* fault) {
  const uint64_t place = row * (table.classes + 1);
  for (int64_t index = lane(); index < table.classes; index += kWarp) {
    const float value = *table.address<Element>(row, index);
    if (Scale::rank(value) >= detail::kBadRank)
      return report(fault, place + index, __float_as_int(value));
  }
  report(fault, place + table.classes, 0);
}

template <class Element, class Scale>
__device__ int64_t draw_class(const Table& table, const Draws& draws, int64_t row) {
  const GroupSum* const sums = table.sums + row * table.groups;
  const Position start = detail::row_position(draws.seeds[row], draws.offsets[row]);
  int32_t top = INT32_MIN;
  for (int64_t group = lane(); group < table.groups; group += kWarp)
    top = max(top, sums[group].top);
  top = highest(top);
  if (top >= detail::kBadRank || top == Scale::rank(Scale::kNothing)) {
    report_row<Element, Scale>(table, row, draws.fault);
    return -1;
  }
  const uint4 words = philox_block(start.seed, start.subsequence, start.offset / kWordsPerBlock);
  const int64_t group = winner(table.groups, words.x, words.y,
                               [&](int64_t i) { return sums[i].tickets_on(Scale(top)); });
  const Scale scale(sums[group].top);
  const int64_t first = group * kClassesPerGroup;
  const Element* const values = table.address<Element>(row, first);
  return first + winner(min(int64_t{kClassesPerGroup}, table.classes - first), words.z, words.w,
                        [&](int64_t i) {
                          return detail::tickets_at(scale.level(values[i * table.class_stride]));
                        });
}

template <class Element, class Scale>
__global__ void __launch_bounds__(kWarps* kWarp)
    draw_rows(const __grid_constant__ Table table, const __grid_constant__ Draws draws) {
  for (int64_t row = warp_in_grid(); row < table.rows; row += warps_in_grid()) {
    const int64_t drawn = draw_class<Element, Scale>(table, draws, row);
    if (lane() == 0) draws.out[draws.out_strides.position(row)] = drawn;
  }
}

class PreparedLottery final : public PreparedOperator {
 public:
  explicit PreparedLottery(const Lottery& lottery)
      : PreparedOperator(lottery.out.device),
        lottery_(lottery),
        groups_(ceil_div(lottery.classes(), kClassesPerGroup)),
        sums_(allocate(lottery.rows() * groups_ * sizeof(GroupSum), lottery.out.device.index)),
        log_(lottery.out.device.index) {}

  void check(void* stream) override {
    const auto fault = log_.take(stream);
    if (!fault) return;
    const auto place = static_cast<int64_t>(fault->place);
    const int64_t row = place / (lottery_.classes() + 1);
    const int64_t index = place % (lottery_.classes() + 1);
    if (index == lottery_.classes()) lottery_.refuse_empty_row(row);
    lottery_.refuse_class(row, index, std::bit_cast<float>(static_cast<int32_t>(fault->value)));
  }

 private:
  void execute(const Execution& execution) override {
    if (lottery_.rows() == 0) return;
    const DeviceScope scope(lottery_.out.device.index);
    lottery_.logits ? launch_on<detail::LogitScale>(execution)
                    : launch_on<detail::WeightScale>(execution);
  }

  template <class Scale>
  void launch_on(const Execution& execution) const {
    if (lottery_.weights.dtype == DType::f32) return launch<float, Scale>(execution);
    if (lottery_.weights.dtype == DType::f16) return launch<__half, Scale>(execution);
    launch<__nv_bfloat16, Scale>(execution);
  }

  template <class Element, class Scale>
  void launch(const Execution& execution) const {
    const Table table{lottery_.weights.data,
                      detail::Strides(lottery_.row_starts()),
                      lottery_.class_stride(),
                      lottery_.rows(),
                      lottery_.classes(),
                      groups_,
                      static_cast<GroupSum*>(sums_.get())};
    const Draws draws{detail::RowNumbers(lottery_.seeds), detail::RowNumbers(lottery_.offsets),
                      static_cast<int64_t*>(lottery_.out.data), detail::Strides(lottery_.out),
                      log_.on_device()};
    const auto blocks = [&](int64_t jobs) { return grid_for(ceil_div(jobs, kWarps), execution); };
    const cudaStream_t stream = as_stream(execution.stream);
    sum_groups<Element, Scale><<<blocks(table.rows * groups_), kWarps * kWarp, 0, stream>>>(table);
    draw_rows<Element, Scale><<<blocks(table.rows), kWarps * kWarp, 0, stream>>>(table, draws);
    cuda::check(cudaGetLastError(), "launching the categorical kernels");
  }

  Lottery lottery_;
  int64_t groups_;
  Handle sums_;
  FaultLog log_;
};

}  // namespace

std::unique_ptr<PreparedOperator> prepare(const Lottery& lottery) {
  const RelaxedCapture relaxed;
  return std::make_unique<PreparedLottery>(lottery);
}

}  // namespace rngcheck::cuda
