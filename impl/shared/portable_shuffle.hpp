// The arithmetic of `portable`'s permutation, for the CPU and CUDA back ends.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "impl/base/engine_constants.hpp"
#include "impl/base/sampling_constants.hpp"
#include "impl/shared/strides.hpp"
#include "rngcheck/generator.hpp"

namespace rngcheck::detail {

RNGCHECK_HOST_DEVICE uint64_t joined(uint32_t low, uint32_t high) {
  return uint64_t{high} << 32 | low;
}

/// The stream that a call's block of words seeds.
RNGCHECK_HOST_DEVICE Position shuffle_stream(uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
  return {joined(a, b), joined(c, d), 0};
}

/// The place that place `index` of `n` is swapped with.
RNGCHECK_HOST_DEVICE int swap_partner(int index, int n, uint32_t low, uint32_t high) {
  return index + static_cast<int>(__uint128_t{joined(low, high)} * (n - index) >> 64);
}

/// A Feistel network on a grid that has under a row more than `n` cells. So few indices need a
/// second pass, whatever `n` is.
struct Feistel {
  uint64_t n;
  int column_bits;
  uint32_t rows;

  explicit Feistel(int64_t length)
      : n(length),
        column_bits(static_cast<int>(std::bit_width(n - 1)) / 2),
        rows(static_cast<uint32_t>((n - 1) >> column_bits) + 1) {}

  RNGCHECK_HOST_DEVICE uint32_t row_of(uint64_t index) const { return index >> column_bits; }
  RNGCHECK_HOST_DEVICE uint32_t column_of(uint64_t index) const {
    return static_cast<uint32_t>(index) & ((1U << column_bits) - 1);
  }
  RNGCHECK_HOST_DEVICE uint64_t index_of(uint32_t row, uint32_t column) const {
    return uint64_t{row} << column_bits | column;
  }

  RNGCHECK_HOST_DEVICE uint32_t next_row(uint32_t row, uint32_t column, uint32_t key) const {
    row += static_cast<uint32_t>(uint64_t{scrambled(column, key)} * rows >> 32);
    return std::min(row, row - rows);
  }
  RNGCHECK_HOST_DEVICE uint32_t next_column(uint32_t row, uint32_t column, uint32_t key) const {
    return column_of(column + (scrambled(row, key) >> (32 - column_bits)));
  }

  /// Goes through the network until it is back below `n`.
  RNGCHECK_HOST_DEVICE uint64_t operator()(uint64_t index, const uint32_t* keys) const {
    uint32_t row = row_of(index);
    uint32_t column = column_of(index);
    do {
      for (int round = 0; round < kFeistelRounds; round += 2) {
        row = next_row(row, column, keys[round]);
        column = next_column(row, column, keys[round + 1]);
      }
    } while (index_of(row, column) >= n);
    return index_of(row, column);
  }

 private:
  static RNGCHECK_HOST_DEVICE uint32_t scrambled(uint32_t half, uint32_t key) {
    const uint32_t spread = half * kPhiloxMultiplier0 + key;
    return (spread ^ spread >> 16) * kPhiloxMultiplier1;
  }
};

}  // namespace rngcheck::detail
