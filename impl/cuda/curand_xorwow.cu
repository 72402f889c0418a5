// The output is a table with a column for each subsequence. 4096 columns are too few threads for a
// GPU, so the rows are cut into bands: the host jumps to the top of each band, and each thread
// jumps from there to its column.
#include <algorithm>
#include <bit>
#include <cstdint>

#include "impl/cuda/curand_output.cuh"
#include "impl/shared/xorwow_jump.hpp"

namespace rngcheck::cuda {
namespace {

using detail::XorwowState;

constexpr int kColumns = detail::kCurandXorwowSubsequences;
constexpr int kThreads = 128;
constexpr int kBlocksPerBand = kColumns / kThreads;
constexpr int kMostBands = 16;
/// A thread's two jumps cost about as much as this many rows.
constexpr uint64_t kLeastBandRows = 256;

/// Passed by value, so a call needs no device memory.
struct Bands {
  int count;
  int64_t rows_each;
  /// That of column 0.
  uint32_t first_subsequence;
  /// Subsequence 0 at the top of each band.
  XorwowState tops[kMostBands];
  detail::SubsequenceJumps jumps;
};

template <class Output>
__global__ void __launch_bounds__(kThreads)
    curand_xorwow_bands(const __grid_constant__ Bands bands, const __grid_constant__ Output out) {
  for (int job = blockIdx.x; job < bands.count * kBlocksPerBand; job += gridDim.x) {
    const int band = job / kBlocksPerBand;
    const int column = job % kBlocksPerBand * kThreads + threadIdx.x;
    const int64_t top = band * bands.rows_each * kColumns + column;
    if (top >= out.size) continue;
    const uint32_t turn = bands.first_subsequence + column;
    XorwowState state = bands.jumps.to(turn % kColumns, bands.tops[band]);
    // Past the last subsequence, the first ones have their next turn.
    if (turn >= kColumns) state.next();
    const int64_t rows = min(bands.rows_each, ceil_div(out.size - top, kColumns));
    // A multiple of the register's five words, which then never have to move.
#pragma unroll 10
    for (int64_t row = 0; row < rows; ++row) out.put(top + row * kColumns, state.next());
  }
}

Bands cut_into_bands(uint64_t seed, uint64_t first, int64_t n) {
  const int64_t rows = ceil_div(n, kColumns);
  // A power of two is a single jump.
  const int64_t each =
      std::bit_ceil(std::max<uint64_t>(ceil_div(rows, kMostBands), kLeastBandRows));
  Bands bands{static_cast<int>(ceil_div(rows, each)),
              each,
              static_cast<uint32_t>(first % kColumns),
              {XorwowState::seeded(seed).after(first / kColumns)},
              detail::SubsequenceJumps::get()};
  for (int band = 1; band < bands.count; ++band) {
    bands.tops[band] = bands.tops[band - 1].after(each);
  }
  return bands;
}

}  // namespace

void fill_curand_xorwow(uint64_t seed, uint64_t first, const Tensor& out,
                        const Execution& execution) {
  const Bands bands = cut_into_bands(seed, first, out.size());
  launch_as_u32_or_f32(out, [&](auto output) {
    curand_xorwow_bands<<<grid_for(bands.count * kBlocksPerBand, execution), kThreads, 0,
                          as_stream(execution.stream)>>>(bands, output);
  });
}

}  // namespace rngcheck::cuda
