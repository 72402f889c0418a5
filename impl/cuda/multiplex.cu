// Threads are spread over the bytes, not over the rows, so that any row length keeps the device
// busy. They move units: the widest type that the row length and every address allow.
#include <algorithm>
#include <bit>
#include <cstdint>
#include <memory>
#include <vector>

#include "impl/base/multiplex_backends.hpp"
#include "impl/cuda/fault_log.cuh"
#include "impl/cuda/grid_loop.cuh"
#include "impl/cuda/setup.hpp"
#include "impl/shared/divider.hpp"
#include "impl/shared/integer_list.hpp"

namespace rngcheck::cuda {
namespace {

using detail::Routing;

constexpr int kThreads = 256;
/// A thread loads this many units before it stores any, which hides the wait for ids and pointers.
template <class Unit>
constexpr int kUnitsPerThread = sizeof(Unit) >= 8 ? 4 : 8;
template <class Unit>
constexpr int kTile = kThreads * kUnitsPerThread<Unit>;
/// A block writes one tile of this many gradients.
constexpr int kGradientsPerBlock = 16;
constexpr int64_t kNoBranch = -1;

struct Routes {
  void* const* branches;
  int64_t branch_count;
  void* merged;
  int64_t units;
  detail::Divider units_per_row;
  detail::IntegerList ids;
  Fault* fault;

  __device__ bool in_range(int64_t id) const {
    return static_cast<uint64_t>(id) < static_cast<uint64_t>(branch_count);
  }
};

/// Without branches, so that the loads overlap. Units past the end get the last row's id.
template <class Id, int kCount>
__device__ __forceinline__ void load_ids(const Routes& routes, int64_t first,
                                         int64_t (&ids)[kCount]) {
#pragma unroll
  for (int k = 0; k < kCount; ++k) {
    const int64_t row = routes.units_per_row.quotient(min(first + k * kThreads, routes.units - 1));
    ids[k] = __ldg(static_cast<const Id*>(routes.ids.data) + row);
  }
}

/// The branch of each of a thread's units; kNoBranch past the end and for an id out of range.
template <int kCount>
__device__ __forceinline__ void look_up(const Routes& routes, int64_t first,
                                        int64_t (&ids)[kCount]) {
  routes.ids.wide ? load_ids<int64_t>(routes, first, ids) : load_ids<int32_t>(routes, first, ids);
  // From the last unit back, so that the lowest bad row is the one reported.
  int64_t bad_unit = routes.units;
  int64_t bad_id = 0;
#pragma unroll
  for (int k = kCount - 1; k >= 0; --k) {
    if (routes.in_range(ids[k]) && first + k * kThreads < routes.units) continue;
    bad_unit = first + k * kThreads;
    bad_id = ids[k];
    ids[k] = kNoBranch;
  }
  if (bad_unit < routes.units) {
    report(routes.fault, routes.units_per_row.quotient(bad_unit), bad_id);
  }
}

template <class Unit>
__global__ void __launch_bounds__(kThreads) gather_rows(Routes routes, int64_t tiles) {
  constexpr int kCount = kUnitsPerThread<Unit>;
  for (int64_t tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
    const int64_t first = tile * kTile<Unit> + threadIdx.x;
    int64_t ids[kCount];
    look_up(routes, first, ids);
    Unit held[kCount] = {};
#pragma unroll
    for (int k = 0; k < kCount; ++k) {
      const auto* candidate = static_cast<const Unit*>(routes.branches[max(ids[k], int64_t{0})]);
      if (ids[k] != kNoBranch) held[k] = __ldg(candidate + first + k * kThreads);
    }
#pragma unroll
    for (int k = 0; k < kCount; ++k) {
      if (ids[k] != kNoBranch) static_cast<Unit*>(routes.merged)[first + k * kThreads] = held[k];
    }
  }
}

/// Writes each byte of each gradient once, and reads each byte of the output's gradient once.
template <class Unit>
__global__ void __launch_bounds__(kThreads)
    scatter_rows(Routes routes, int64_t tiles, int64_t groups) {
  constexpr int kCount = kUnitsPerThread<Unit>;
  for (int64_t job = blockIdx.x; job < tiles * groups; job += gridDim.x) {
    const int64_t first = job / groups * kTile<Unit> + threadIdx.x;
    const int64_t begin = job % groups * kGradientsPerBlock;
    const int64_t end = min(begin + kGradientsPerBlock, routes.branch_count);
    int64_t ids[kCount];
    look_up(routes, first, ids);
    Unit held[kCount] = {};
#pragma unroll
    for (int k = 0; k < kCount; ++k) {
      if (ids[k] < begin || ids[k] >= end) continue;
      held[k] = __ldg(static_cast<const Unit*>(routes.merged) + first + k * kThreads);
    }
    for (int64_t branch = begin; branch < end; ++branch) {
      auto* const gradient = static_cast<Unit*>(routes.branches[branch]);
#pragma unroll
      for (int k = 0; k < kCount; ++k) {
        const int64_t unit = first + k * kThreads;
        if (unit < routes.units) __stcs(gradient + unit, ids[k] == branch ? held[k] : Unit{});
      }
    }
  }
}

/// For rows without elements, whose ids no other kernel would read.
__global__ void inspect_ids(Routes routes) {
  for (int64_t row = thread_in_grid(); row < routes.ids.size; row += threads_in_grid()) {
    if (!routes.in_range(routes.ids[row])) report(routes.fault, row, routes.ids[row]);
  }
}

Handle upload_pointers(const std::vector<Tensor>& tensors, int device) {
  std::vector<void*> pointers;
  for (const Tensor& tensor : tensors) pointers.push_back(tensor.data);
  return upload(pointers.data(), pointers.size() * sizeof(void*), device);
}

int widest_unit(const Routing& routing) {
  if (routing.bytes() == 0) return 0;
  uintptr_t bits = sizeof(uint4) | routing.bytes() / routing.rows() |
                   reinterpret_cast<uintptr_t>(routing.merged.data);
  for (const Tensor& branch : routing.branches) bits |= reinterpret_cast<uintptr_t>(branch.data);
  return 1 << std::countr_zero(bits);
}

class DeviceRouting : public PreparedOperator {
 public:
  explicit DeviceRouting(const Routing& routing)
      : PreparedOperator(routing.merged.device),
        routing_(routing),
        unit_bytes_(widest_unit(routing)),
        pointers_(upload_pointers(routing.branches, routing.merged.device.index)),
        log_(routing.merged.device.index) {}

  void check(void* stream) override {
    if (const auto fault = log_.take(stream)) {
      detail::refuse_id(fault->place, fault->value, std::ssize(routing_.branches));
    }
  }

 private:
  void execute(const Execution& execution) override {
    if (routing_.rows() == 0) return;
    const DeviceScope scope(routing_.merged.device.index);
    if (unit_bytes_ == 16) launch<uint4>(execution);
    if (unit_bytes_ == 8) launch<uint2>(execution);
    if (unit_bytes_ == 4) launch<uint32_t>(execution);
    if (unit_bytes_ == 2) launch<uint16_t>(execution);
    if (unit_bytes_ == 1) launch<uint8_t>(execution);
    if (unit_bytes_ == 0) {
      inspect_ids<<<grid_for(ceil_div(routing_.rows(), kThreads), execution), kThreads, 0,
                    as_stream(execution.stream)>>>(routes(0));
    }
    cuda::check(cudaGetLastError(), "launching multiplex");
  }

  template <class Unit>
  void launch(const Execution& execution) const {
    const Routes all = routes(routing_.bytes() / sizeof(Unit));
    const int64_t tiles = ceil_div(all.units, kTile<Unit>);
    const cudaStream_t stream = as_stream(execution.stream);
    if (routing_.pass == Routing::Pass::forward) {
      gather_rows<Unit><<<grid_for(tiles, execution), kThreads, 0, stream>>>(all, tiles);
    } else {
      const int64_t groups = ceil_div(all.branch_count, kGradientsPerBlock);
      scatter_rows<Unit>
          <<<grid_for(tiles * groups, execution), kThreads, 0, stream>>>(all, tiles, groups);
    }
  }

  Routes routes(int64_t units) const {
    return {static_cast<void* const*>(pointers_.get()),
            std::ssize(routing_.branches),
            routing_.merged.data,
            units,
            detail::Divider(std::max<int64_t>(units / routing_.rows(), 1)),
            detail::IntegerList(routing_.ids),
            log_.on_device()};
  }

  Routing routing_;
  /// 0 if there is nothing to move.
  int unit_bytes_;
  Handle pointers_;
  FaultLog log_;
};

}  // namespace

std::unique_ptr<PreparedOperator> prepare(const Routing& routing) {
  const RelaxedCapture relaxed;
  return std::make_unique<DeviceRouting>(routing);
}

}  // namespace rngcheck::cuda
