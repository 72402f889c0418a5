// libstdc++'s uniform and normal distributions, which Paddle and MXNet use on a CPU.
#pragma once

#include <cstdint>
#include <cub/block/block_scan.cuh>
#include <limits>

#include "impl/cuda/twister_kernel.cuh"

namespace rngcheck::cuda::twister {

template <class Real, class Word>
inline constexpr int kUnitWords = sizeof(Real) > sizeof(Word) ? 2 : 1;

/// [0, 1), from one word or from two, the first least significant.
template <class Real, class Word>
__device__ Real canonical(const Word* words) {
  constexpr Real kBelowOne = 1 - std::numeric_limits<Real>::epsilon() / 2;
  if constexpr (kUnitWords<Real, Word> == 2) {
    return min(static_cast<Real>(uint64_t{words[1]} << 32 | words[0]) * 0x1p-64, kBelowOne);
  } else {
    return min(static_cast<Real>(words[0]) * (sizeof(Word) == 4 ? 0x1p-32F : 0x1p-64F), kBelowOne);
  }
}

/// The polar method. Each thread tries one point, and those that are accepted close ranks. The
/// first `kKept` of a point's two normals are given out.
template <class Element, class Real, class Word, int kKept>
struct PolarNormal : Takes<Word, 2 * kUnitWords<Real, Word>> {
  TensorView<Element> out;
  float mean;
  float std;

  __device__ int operator()(const Word* words, Round round) const {
    using Scan = cub::BlockScan<int, kThreads, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ Scan::TempStorage storage;
    const Real x = 2 * canonical<Real>(words) - 1;
    const Real y = 2 * canonical<Real>(words + kUnitWords<Real, Word>) - 1;
    const Real square = x * x + y * y;
    const int count = square > 0 && square <= 1 ? kKept : 0;
    int before = 0;
    int total = 0;
    Scan(storage).ExclusiveSum(count, before, total);
    __syncthreads();
    // Rounded from f64, the logarithm is the C library's for nearly every f32.
    const Real scale = sqrt(-2 * static_cast<Real>(log(double{square})) / square);
    for (int i = 0; i < count && round.has(before + i); ++i)
      out[round.first + before + i] = narrowed<Element>((i == 0 ? y : x) * scale * std + mean);
    return total;
  }
};

}  // namespace rngcheck::cuda::twister
