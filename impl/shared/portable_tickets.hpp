// The arithmetic of `portable`'s categorical, for the CPU and CUDA back ends. Each class holds a
// whole number of tickets, so sums are exact in any order.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "impl/base/sampling_constants.hpp"
#include "impl/shared/strides.hpp"
#include "rngcheck/generator.hpp"

namespace rngcheck::detail {

/// A rank orders values as integers. That of a value which is refused is at least this.
inline constexpr int32_t kBadRank = 0x7f800000;

struct WeightScale {
  /// A class that is never drawn.
  static constexpr float kNothing = 0;

  float factor;

  /// For values up to the one of rank `top`.
  RNGCHECK_HOST_DEVICE explicit WeightScale(int32_t top)
      : factor(std::bit_cast<float>((255 - std::max(top >> 23, 1)) << 23)) {}

  static RNGCHECK_HOST_DEVICE int32_t rank(float value) {
    const auto bits = std::bit_cast<int32_t>(value);
    return bits < 0 && bits != INT32_MIN ? kBadRank : bits & INT32_MAX;
  }
  RNGCHECK_HOST_DEVICE float level(float value) const { return value * factor; }
  /// What a ticket of `group` is worth on this scale.
  RNGCHECK_HOST_DEVICE double worth(WeightScale group) const {
    return double{factor} / group.factor;
  }
};

struct LogitScale {
  static constexpr float kNothing = -INFINITY;

  /// Finite, so that no difference is NaN.
  float top;

  RNGCHECK_HOST_DEVICE explicit LogitScale(int32_t rank)
      : top(std::bit_cast<float>(rank < 0 ? std::min(-rank, kBadRank - 1) | INT32_MIN : rank)) {}

  static RNGCHECK_HOST_DEVICE int32_t rank(float value) {
    const auto bits = std::bit_cast<int32_t>(value);
    const int32_t magnitude = bits & INT32_MAX;
    return bits < 0 && magnitude <= kBadRank ? -magnitude : magnitude;
  }

  RNGCHECK_HOST_DEVICE float level(float value) const {
    // Adding this rounds to an integer, which is then in the low bits.
    constexpr float kRounder = 0x1.8p23F;
    constexpr auto kSeries = kExpSeries;
    // Of two numbers up to 0, the lower has the higher bits.
    const auto exponent = std::bit_cast<float>(std::min(
        std::bit_cast<uint32_t>(value - top), std::bit_cast<uint32_t>(float{kLeastExponent})));
    const float shifted = std::fma(exponent, kLog2OfE, kRounder);
    const float twos = shifted - kRounder;
    const float rest = std::fma(-twos, kLn2Tail, std::fma(-twos, kLn2Head, exponent));
    float series = kSeries.back();
    for (int i = static_cast<int>(kSeries.size()) - 2; i >= 0; --i)
      series = std::fma(series, rest, kSeries[i]);
    return std::bit_cast<float>(std::bit_cast<uint32_t>(series) +
                                (std::bit_cast<uint32_t>(shifted) << 23));
  }
  RNGCHECK_HOST_DEVICE double worth(LogitScale group) const { return level(group.top); }
};

RNGCHECK_HOST_DEVICE uint64_t tickets_at(float level) {
  return static_cast<uint64_t>(level * static_cast<float>(uint64_t{1} << kLevelBits));
}

struct GroupSum {
  /// On the group's own scale.
  uint64_t tickets;
  /// The highest rank.
  int32_t top;

  template <class Scale>
  RNGCHECK_HOST_DEVICE uint64_t tickets_on(Scale row) const {
    return static_cast<uint64_t>(static_cast<double>(tickets) * row.worth(Scale(top)));
  }
};

/// `floor(x * total / 2^64)`
RNGCHECK_HOST_DEVICE __uint128_t winning_ticket(uint32_t low, uint32_t high, __uint128_t total) {
  const __uint128_t x = uint64_t{high} << 32 | low;
  return x * static_cast<uint64_t>(total >> 64) + (x * static_cast<uint64_t>(total) >> 64);
}

/// The seeds or the offsets of the rows.
class RowNumbers {
 public:
  explicit RowNumbers(const Tensor& tensor)
      : data_(tensor.data), dtype_(tensor.dtype), strides_(tensor) {}

  RNGCHECK_HOST_DEVICE uint64_t operator[](int64_t row) const {
    const int64_t at = strides_.position(row);
    if (dtype_ == DType::i32) return int64_t{static_cast<const int32_t*>(data_)[at]};
    if (dtype_ == DType::u32) return static_cast<const uint32_t*>(data_)[at];
    return static_cast<const uint64_t*>(data_)[at];
  }

 private:
  const void* data_;
  DType dtype_;
  Strides strides_;
};

RNGCHECK_HOST_DEVICE Position row_position(uint64_t seed, uint64_t offset) {
  return {seed, offset << 62, offset & ~uint64_t{3}};
}

}  // namespace rngcheck::detail
