// One pass over the values, whatever the sequences: CUB's block scan and decoupled look-back give
// each survivor its place. cub::DeviceSelect does the same, but keeps no record of where each
// position went, so the new offsets would need a second pass.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cub/agent/single_pass_scan_operators.cuh>
#include <cub/block/block_scan.cuh>
#include <memory>

#include "impl/base/sequence_erase_backends.hpp"
#include "impl/cuda/fault_log.cuh"
#include "impl/cuda/grid_loop.cuh"
#include "impl/cuda/setup.hpp"
#include "impl/shared/offset_rule.hpp"
#include "impl/shared/token_set.hpp"

namespace rngcheck::cuda {
namespace {

using detail::IntegerList;
using detail::TokenSet;
using TileStates = cub::ScanTileState<int64_t>;

// A block takes a tile of values, each of its warps a strip of the tile, and a warp goes through
// its strip in rows of one value a lane.
constexpr int kThreads = 256;
constexpr int kLanes = 32;
constexpr unsigned kAllLanes = 0xFFFFFFFF;
constexpr int kRows = 16;
constexpr int kStrip = kRows * kLanes;
constexpr int kTile = kRows * kThreads;
constexpr int kBlocksPerSm = 4;

struct Row {
  /// A bit for each lane.
  uint32_t survivors;
  uint32_t before_in_strip;
};

/// Zero at the start of each run.
struct Progress {
  unsigned long long tiles_taken;
  int refused;
};

struct Scratch {
  Progress* progress;
  TokenSet erased;
  TileStates tile_states;
  int64_t tiles;
  int64_t* before_strip;
  Row* rows;
};

struct Add {
  __host__ __device__ int64_t operator()(int64_t a, int64_t b) const { return a + b; }
};

__device__ int count_below(uint32_t lanes, int lane) { return __popc(lanes & ((1U << lane) - 1)); }

/// Needs a thread for each tile.
__global__ void reset_tiles(Scratch scratch) {
  scratch.tile_states.InitializeStatus(scratch.tiles);
}

__global__ void insert_tokens(TokenSet erased, IntegerList tokens) {
  using Word = unsigned long long;
  const auto set_bits = [](uint64_t* word, Word bits) {
    atomicOr(reinterpret_cast<Word*>(word), bits);
  };
  const auto claim = [](uint64_t* slot, Word token) {
    return atomicCAS(reinterpret_cast<Word*>(slot), TokenSet::kFree, token);
  };
  for (int64_t i = thread_in_grid(); i < tokens.size; i += threads_in_grid()) {
    erased.insert(tokens[i], set_bits, claim);
  }
}

/// A fault's place counts offsets from the start of the first level.
__global__ void inspect_level(IntegerList level, int64_t end, int64_t first_place,
                              Progress* progress, Fault* fault) {
  for (int64_t i = thread_in_grid(); i < level.size; i += threads_in_grid()) {
    if (detail::offset_is_valid(level, i, end)) continue;
    progress->refused = 1;
    report(fault, first_place + i, level[i], i == 0 ? 0 : level[i - 1]);
  }
}

/// Loads the lane's value of each row, and returns a bit for each row in which it survives.
template <class Value>
__device__ __forceinline__ uint32_t load_and_test(const Value* values, int64_t first, int64_t n,
                                                  const TokenSet& erased, Value (&held)[kRows]) {
  const int left = max(int64_t{0}, min(n - first, int64_t{kStrip}));
#pragma unroll
  for (int row = 0; row < kRows; ++row) {
    held[row] = row * kLanes < left ? __ldcs(values + first + row * kLanes) : 0;
  }
  uint32_t marked = 0;
  uint32_t large = 0;
#pragma unroll
  for (int row = 0; row < kRows; ++row) {
    marked |= uint32_t{erased.may_hold(held[row])} << row;
    large |= uint32_t{!TokenSet::is_small(held[row])} << row;
  }
  // These values are read again, as indexing `held` at run time would take it out of registers.
  for (uint32_t doubtful = marked & large; doubtful != 0; doubtful &= doubtful - 1) {
    const int row = __ffs(doubtful) - 1;
    if (!erased.table_holds(values[first + row * kLanes])) marked ^= 1U << row;
  }
  const int rows_inside = (left + kLanes - 1) / kLanes;
  return ~marked & ((1U << rows_inside) - 1);
}

/// The sum of `count` over all earlier tiles and over the earlier threads of this one.
__device__ __forceinline__ int64_t sum_before(int64_t count, int tile, TileStates& states) {
  using Scan = cub::BlockScan<int64_t, kThreads, cub::BLOCK_SCAN_WARP_SCANS>;
  using LookBack = cub::TilePrefixCallbackOp<int64_t, Add, TileStates>;
  __shared__ Scan::TempStorage scan_storage;
  __shared__ LookBack::TempStorage look_back_storage;
  int64_t before = 0;
  if (tile == 0) {
    int64_t total = 0;
    Scan(scan_storage).ExclusiveSum(count, before, total);
    if (threadIdx.x == 0) states.SetInclusive(0, total);
  } else {
    LookBack look_back(states, look_back_storage, Add{}, tile);
    Scan(scan_storage).ExclusiveSum(count, before, look_back);
  }
  return before;
}

/// Tiles are handed out in order, so a block only ever waits for blocks that are running.
__device__ __forceinline__ int64_t take_tile(Progress* progress) {
  __shared__ int64_t taken;
  __syncthreads();
  if (threadIdx.x == 0) taken = atomicAdd(&progress->tiles_taken, 1);
  __syncthreads();
  return taken;
}

/// Starts a tile on its way to the L2 cache, so that memory stays busy while blocks wait for sums.
template <class Value>
__device__ __forceinline__ void prefetch_tile(const Value* values, int64_t n, int64_t tile) {
  constexpr int kLine = 128 / sizeof(Value);
  const int64_t index = tile * kTile + threadIdx.x * kLine;
  if (threadIdx.x * kLine < kTile && index < n) {
    asm volatile("prefetch.global.L2 [%0];" : : "l"(values + index));
  }
}

template <class Value>
__global__ void __launch_bounds__(kThreads, kBlocksPerSm)
    compact(const Value* values, int64_t n, Value* out, Scratch scratch) {
  if (scratch.progress->refused != 0) return;
  const int lane = threadIdx.x % kLanes;
  for (int64_t tile; (tile = take_tile(scratch.progress)) < scratch.tiles;) {
    const int64_t strip = tile * (kTile / kStrip) + threadIdx.x / kLanes;
    Value held[kRows];
    const uint32_t survives = load_and_test(values, strip * kStrip + lane, n, scratch.erased, held);
    // Half a grid ahead: the tile arrives in time, and is not evicted before its turn.
    prefetch_tile(values, n, tile + gridDim.x / 2);
    const int64_t before =
        __shfl_sync(kAllLanes, sum_before(__popc(survives), tile, scratch.tile_states), 0);
    Row record{};
    uint32_t written = 0;
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
      const bool survivor = (survives >> row & 1) != 0;
      const uint32_t survivors = __ballot_sync(kAllLanes, survivor);
      if (survivor) (out + before)[written + count_below(survivors, lane)] = held[row];
      if (lane == row) record = {survivors, written};
      written += __popc(survivors);
    }
    if (lane < kRows) scratch.rows[strip * kRows + lane] = record;
    if (lane == 0) scratch.before_strip[strip] = before;
  }
}

__global__ void move_offsets(IntegerList offsets, IntegerList out, Scratch scratch) {
  if (scratch.progress->refused != 0) return;
  for (int64_t i = thread_in_grid(); i < offsets.size; i += threads_in_grid()) {
    const int64_t offset = offsets[i];
    const Row row = scratch.rows[offset / kLanes];
    out.set(i, scratch.before_strip[offset / kStrip] + row.before_in_strip +
                   count_below(row.survivors, offset % kLanes));
  }
}

size_t tile_state_bytes(int64_t tiles) {
  size_t bytes = 0;
  check(TileStates::AllocationSize(tiles, bytes), "sizing sequence_erase's scan");
  return bytes;
}

class DeviceErase : public PreparedOperator {
 public:
  explicit DeviceErase(const EraseOperands& operands)
      : PreparedOperator(operands.out.device),
        operands_(operands),
        device_(operands.out.device.index),
        resident_blocks_(geometry(device_).sm_count * kBlocksPerSm),
        // The position after the last value has a tile too.
        tiles_(operands.values.size() / kTile + 1),
        zeroed_bytes_(sizeof(Progress) +
                      TokenSet::words_for(operands.tokens.size()) * sizeof(uint64_t)),
        zeroed_(allocate(zeroed_bytes_, device_)),
        tile_states_(allocate(tile_state_bytes(tiles_), device_)),
        before_strip_(allocate(tiles_ * (kTile / kStrip) * sizeof(int64_t), device_)),
        rows_(allocate(tiles_ * (kTile / kLanes) * sizeof(Row), device_)),
        log_(device_) {}

  void check(void* stream) override {
    const auto fault = log_.take(stream);
    if (!fault) return;
    size_t level = 0;
    int64_t index = fault->place;
    while (index >= operands_.lod[level].size()) index -= operands_.lod[level++].size();
    detail::refuse_offset(operands_, level, index, fault->value, fault->value_before);
  }

 private:
  void execute(const Execution& execution) override {
    const DeviceScope scope(device_);
    const cudaStream_t stream = as_stream(execution.stream);
    const auto grid = [&](const IntegerList& list) {
      return grid_for(list.size / kThreads + 1, execution);
    };
    const Scratch all = scratch();
    fill_bytes(zeroed_.get(), 0, zeroed_bytes_, stream);
    reset_tiles<<<ceil_div(tiles_, kThreads), kThreads, 0, stream>>>(all);
    const IntegerList tokens(operands_.tokens);
    insert_tokens<<<grid(tokens), kThreads, 0, stream>>>(all.erased, tokens);
    int64_t place = 0;
    for (size_t level = 0; level < operands_.lod.size(); ++level) {
      const IntegerList offsets(operands_.lod[level]);
      inspect_level<<<grid(offsets), kThreads, 0, stream>>>(
          offsets, detail::level_end(operands_, level), place, all.progress, log_.on_device());
      place += offsets.size;
    }
    if (operands_.values.dtype == DType::i64) launch_compact<int64_t>(all, execution);
    if (operands_.values.dtype == DType::i32) launch_compact<int32_t>(all, execution);
    const IntegerList offsets(operands_.lod.back());
    move_offsets<<<grid(offsets), kThreads, 0, stream>>>(offsets,
                                                         IntegerList(operands_.out_offsets), all);
    cuda::check(cudaGetLastError(), "launching sequence_erase");
  }

  template <class Value>
  void launch_compact(const Scratch& all, const Execution& execution) const {
    compact<<<grid_for(std::min(tiles_, resident_blocks_), execution), kThreads, 0,
              as_stream(execution.stream)>>>(static_cast<const Value*>(operands_.values.data),
                                             operands_.values.size(),
                                             static_cast<Value*>(operands_.out.data), all);
  }

  Scratch scratch() const {
    auto* const progress = static_cast<Progress*>(zeroed_.get());
    TileStates states;
    cuda::check(states.Init(tiles_, tile_states_.get(), tile_state_bytes(tiles_)),
                "placing sequence_erase's scan");
    return {progress,
            TokenSet(reinterpret_cast<uint64_t*>(progress + 1), operands_.tokens.size()),
            states,
            tiles_,
            static_cast<int64_t*>(before_strip_.get()),
            static_cast<Row*>(rows_.get())};
  }

  EraseOperands operands_;
  int device_;
  int64_t resident_blocks_;
  int64_t tiles_;
  size_t zeroed_bytes_;
  /// The progress, then the token set.
  Handle zeroed_;
  Handle tile_states_;
  Handle before_strip_;
  Handle rows_;
  FaultLog log_;
};

}  // namespace

std::unique_ptr<PreparedOperator> prepare(const EraseOperands& operands) {
  const RelaxedCapture relaxed;
  return std::make_unique<DeviceErase>(operands);
}

}  // namespace rngcheck::cuda
