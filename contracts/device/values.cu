#include "contracts/device/values.hpp"

#include <algorithm>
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

template <class Reader>
__global__ void __launch_bounds__(kBlock)
    extremes_kernel(Reader elements, int64_t size, Word* found) {
  using Bits = typename Reader::Bits;
  Bits greatest[kExtremes] = {};
  visit_share(elements, size, [&](int64_t, Bits bits) {
    const auto value = elements.value_of(bits);
    const auto keep = [&](Extreme which, bool applies, Bits word) {
      if (applies) greatest[which] = max(greatest[which], word);
    };
    if (isfinite(value) && value != 0) {
      keep(most_positive_bits, value > 0, bits);
      keep(least_positive_bits, value > 0, -bits);
      keep(most_negative_bits, value < 0, bits);
      keep(least_negative_bits, value < 0, -bits);
      if (greatest[fraction_bits] == 0 && value != floor(value)) greatest[fraction_bits] = bits;
    } else {
      keep(has_zero, value == 0, 1);
      keep(has_infinity, value > 0, 1);
      keep(has_minus_infinity, value < 0, 1);
      keep(has_nan, isnan(value), 1);
    }
  });
  combine_into<Greatest>(found, greatest);
}

template <class Reader>
__global__ void __launch_bounds__(kBlock)
    count_cells_kernel(Reader elements, int64_t size, const double* given_edges, int cells,
                       int padded, bool as_mask, Word* totals) {
  using Value = typename Reader::Value;
  extern __shared__ double shared[];
  auto* const edges = reinterpret_cast<Value*>(shared);
  auto* const counts = reinterpret_cast<unsigned*>(shared + padded);
  const int counted = (CellCounts::last_sixteenth + 1) * cells;
  // No value reaches a NaN, not even an infinite one.
  for (int i = threadIdx.x; i < padded; i += kBlock)
    edges[i] = i < cells - 1 ? Reader::rounded_up(given_edges[i]) : NAN;
  for (int i = threadIdx.x; i < counted; i += kBlock) counts[i] = 0;
  __syncthreads();

  const auto cell_of = [&](typename Reader::Bits bits) {
    Value value = elements.value_of(bits);
    if (as_mask) value = value != 0 ? 1 : 0;
    int cell = 0;
    for (int step = padded / 2; step > 0; step /= 2)
      cell += value >= edges[cell + step - 1] ? step : 0;
    return cell;
  };
  unsigned* const lane = counts + threadIdx.x % kLanes * cells;
  visit_share(elements, size, [&](int64_t i, typename Reader::Bits bits) {
    const int cell = cell_of(bits);
    atomicAdd(lane + cell, 1);
    if (i >= size - size / 16) atomicAdd(counts + CellCounts::last_sixteenth * cells + cell, 1);
  });
  if (first_index() == 0) {
    totals[CellCounts::first_element * cells + cell_of(elements.bits(0))] += 1;
    totals[CellCounts::last_element * cells + cell_of(elements.bits(size - 1))] += 1;
  }
  __syncthreads();
  for (int i = threadIdx.x; i < counted; i += kBlock) {
    if (counts[i] != 0) atomicAdd(totals + i, Word{counts[i]});
  }
}

/// As many as a kernel's arguments have room for.
struct Moves {
  static constexpr int kMost = 128;
  Move each[kMost];
};

/// Each move gets an equal share of the threads.
__global__ void __launch_bounds__(kBlock)
    gather_kernel(const __grid_constant__ Moves moves, int count) {
  const int64_t share = index_step() / count;
  if (first_index() / share >= count) return;
  const auto [to, from, bytes] = moves.each[first_index() / share];
  const bool is_aligned = (uintptr_t(to) | uintptr_t(from)) % sizeof(uint4) == 0;
  const int64_t vectors = is_aligned ? bytes / sizeof(uint4) : 0;
  for (int64_t i = first_index() % share; i < vectors; i += share)
    reinterpret_cast<uint4*>(to)[i] = reinterpret_cast<const uint4*>(from)[i];
  for (int64_t i = vectors * sizeof(uint4) + first_index() % share; i < bytes; i += share)
    to[i] = from[i];
}

/// Calls `use` with the fastest reader of the array.
template <class Use>
void with_reader(ArrayView array, Use use) {
  array.dtype() == DType::f32 ? use(Floats(array)) : use(Elements(array));
}

}  // namespace

void gather(std::span<const Move> moves) {
  while (!moves.empty()) {
    const auto count = static_cast<int>(std::min<size_t>(moves.size(), Moves::kMost));
    Moves some{};
    std::ranges::copy(moves.first(count), some.each);
    const int64_t longest = std::ranges::max(moves.first(count), {}, &Move::bytes).bytes;
    launch(gather_kernel, count * (longest / sizeof(uint4) + 1), 0, some, count);
    moves = moves.subspan(count);
  }
  wait();
}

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

Array extremes(std::span<const ArrayView> arrays) {
  const Buffer<Word> totals = filled<Word>(kExtremes, 0);
  for (const ArrayView& each : arrays) {
    with_reader(each, [&](auto elements) {
      launch(extremes_kernel<decltype(elements)>, each.size(), 0, elements, each.size(),
             totals.data());
    });
  }
  const ArrayView& array = arrays.front();
  const std::vector<Word> found = totals.fetch();
  const auto negated = [&](Extreme which) {
    return -found[which] & (UINT64_MAX >> (64 - 8 * size_of(array.dtype())));
  };
  std::vector<uint64_t> kept = {found[most_negative_bits], negated(least_negative_bits),
                                found[most_positive_bits], negated(least_positive_bits),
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

CellCounts count_cells(std::span<const ArrayView> arrays, const Buffer<double>& edges,
                       bool as_mask) {
  const auto cells = static_cast<int>(edges.size() + 1);
  const auto padded = static_cast<int>(std::bit_ceil<unsigned>(cells));
  const Buffer<int64_t> totals = filled<int64_t>(CellCounts::rows * cells, 0);
  const size_t shared =
      padded * sizeof(double) + (CellCounts::last_sixteenth + 1) * cells * sizeof(unsigned);
  for (const ArrayView& array : arrays) {
    // A block has to add up its counts at the end, so each gets many elements.
    with_reader(array, [&](auto elements) {
      launch(count_cells_kernel<decltype(elements)>, (array.size() + 15) / 16, shared, elements,
             array.size(), edges.data(), cells, padded, as_mask,
             reinterpret_cast<Word*>(totals.data()));
    });
  }
  return {totals.fetch()};
}

}  // namespace rngcheck::contracts::device
