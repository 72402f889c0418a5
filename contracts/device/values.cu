#include "contracts/device/values.hpp"

#include <bit>
#include <cmath>

#include "contracts/device/elements.cuh"
#include "contracts/device/loops.cuh"

namespace rngcheck::contracts::device {
namespace {

/// What `extremes` keeps the greatest of. Among finite values of one sign, bits and values are in
/// the same order or the opposite one, and none has the bits 0. A least is kept negated.
enum Extreme {
  most_negative_bits,
  least_negative_bits,
  most_positive_bits,
  least_positive_bits,
  fraction_bits,
  has_zero,
  has_infinity,
  has_minus_infinity,
  has_nan,
  kExtremes
};

__global__ void __launch_bounds__(kBlock)
    count_cells_kernel(Elements elements, int64_t size, const double* given_edges, int cells,
                       int padded, bool as_mask, Word* totals) {
  extern __shared__ double edges[];
  auto* const counts = reinterpret_cast<unsigned*>(edges + padded);
  const int counted = (CellCounts::last_sixteenth + 1) * cells;
  // No value reaches a NaN, not even an infinite one.
  for (int i = threadIdx.x; i < padded; i += kBlock)
    edges[i] = i < cells - 1 ? given_edges[i] : NAN;
  for (int i = threadIdx.x; i < counted; i += kBlock) counts[i] = 0;
  __syncthreads();

  unsigned* const lane = counts + threadIdx.x % kLanes * cells;
  for (int64_t i = first_index(); i < size; i += index_step()) {
    double value = elements.value(i);
    if (as_mask) value = value != 0 ? 1 : 0;
    int cell = 0;
    for (int step = padded / 2; step > 0; step /= 2)
      cell += value >= edges[cell + step - 1] ? step : 0;
    atomicAdd(lane + cell, 1);
    if (i >= size - size / 16) atomicAdd(counts + CellCounts::last_sixteenth * cells + cell, 1);
    if (i == 0) totals[CellCounts::first_element * cells + cell] = 1;
    if (i == size - 1) totals[CellCounts::last_element * cells + cell] = 1;
  }
  __syncthreads();
  for (int i = threadIdx.x; i < counted; i += kBlock) {
    if (counts[i] != 0) atomicAdd(totals + i, Word{counts[i]});
  }
}

}  // namespace

int64_t count_differing(ArrayView first, ArrayView second) {
  const Elements one(first);
  const Elements other(second);
  return reduce<Sum, 1>(first.size(), [=] __device__(int64_t i, Word* differing) {
    *differing += one.bits(i) != other.bits(i);
  })[0];
}

Array pick(ArrayView array, std::span<const int64_t> indices) {
  Array picked({array.operand->name, array.dtype(), {std::ssize(indices)}});
  const Buffer<int64_t> wanted(indices);
  const Buffer<std::byte> gathered(std::ssize(picked.bytes));
  const int width = size_of(array.dtype());
  for_each(gathered.size(),
           [width, from = array.data, at = wanted.data(), to = gathered.data()] __device__(
               int64_t i) { to[i] = from[at[i / width] * width + i % width]; });
  picked.bytes = gathered.fetch();
  return picked;
}

Array extremes(ArrayView array) {
  const Elements elements(array);
  const auto found =
      reduce<Greatest, kExtremes>(array.size(), [=] __device__(int64_t i, Word* greatest) {
        const Word bits = elements.bits(i);
        const double value = elements.value_of(bits);
        const auto keep = [&](Extreme which, Word word) {
          greatest[which] = max(greatest[which], word);
        };
        if (!isfinite(value)) {
          keep(has_infinity, value > 0);
          keep(has_minus_infinity, value < 0);
          keep(has_nan, isnan(value));
        } else if (value > 0) {
          keep(most_positive_bits, bits);
          keep(least_positive_bits, -bits);
        } else if (value < 0) {
          keep(most_negative_bits, bits);
          keep(least_negative_bits, -bits);
        } else {
          greatest[has_zero] = 1;
        }
        if (greatest[fraction_bits] == 0 && isfinite(value) && value != floor(value))
          greatest[fraction_bits] = bits;
      });

  std::vector<uint64_t> kept = {found[most_negative_bits], -found[least_negative_bits],
                                found[most_positive_bits], -found[least_positive_bits],
                                found[fraction_bits]};
  std::erase(kept, 0);
  const std::pair<Extreme, double> others[] = {
      {has_zero, 0}, {has_infinity, INFINITY}, {has_minus_infinity, -INFINITY}, {has_nan, NAN}};
  for (const auto& [which, value] : others) {
    if (found[which] != 0) kept.push_back(bits_of(array.dtype(), value));
  }
  Array result({array.operand->name, array.dtype(), {std::ssize(kept)}});
  for (int64_t i = 0; i < result.size(); ++i) result.set_bits(i, kept[i]);
  return result;
}

CellCounts count_cells(ArrayView array, const Buffer<double>& edges, bool as_mask) {
  const auto cells = static_cast<int>(edges.size() + 1);
  const auto padded = static_cast<int>(std::bit_ceil<unsigned>(cells));
  const Buffer<int64_t> totals = filled<int64_t>(CellCounts::rows * cells, 0);
  const size_t shared =
      padded * sizeof(double) + (CellCounts::last_sixteenth + 1) * cells * sizeof(unsigned);
  // A block has to add up its counts at the end, so each gets many elements.
  launch(count_cells_kernel, (array.size() + 15) / 16, shared, Elements(array), array.size(),
         edges.data(), cells, padded, as_mask, reinterpret_cast<Word*>(totals.data()));
  return {totals.fetch()};
}

}  // namespace rngcheck::contracts::device
