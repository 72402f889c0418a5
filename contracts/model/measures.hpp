// What the searches for dependence take and give, the same on the host and on a GPU.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "contracts/support/mix.hpp"

namespace rngcheck::contracts {

struct Repeat {
  int64_t in_x;
  int64_t in_y;

  bool operator==(const Repeat&) const = default;
};

/// What a later seed's key adds to the fingerprint of a position.
constexpr uint64_t fingerprint_step(uint32_t first_key, uint32_t key, uint64_t salt) {
  return mix((uint64_t{first_key} << 32 | key) ^ salt) & -static_cast<uint64_t>(key != first_key);
}

/// A score for each of some bins of equal width.
struct ScoreTable {
  static constexpr int kBins = 256;

  double origin = 0;
  double bins_per_unit = 0;
  std::array<int8_t, kBins> scores{};

  /// NaN goes to bin 0.
  constexpr int bin(double value) const {
    const double position = (value - origin) * bins_per_unit;
    const double above = 0 < position ? position : 0;
    return static_cast<int>(above < kBins - 1 ? above : kBins - 1);
  }
};

/// Over the positions that a lag pairs, of the differences in score between two seeds.
struct LagSums {
  int64_t products = 0;
  int64_t product_squares = 0;
  int64_t x_squares = 0;
  int64_t y_squares = 0;

  bool operator==(const LagSums&) const = default;
};

/// A bin of a circular correlation, and its sum.
struct Peak {
  int64_t bin;
  float sum;
};

/// Which runs of a sample are taken.
struct RunSelection {
  /// A run's hash is `(1 + the polynomial of its keys at this) * this`.
  static constexpr uint64_t kBase = 0x9E3779B97F4A7C15;

  int64_t length = 1;
  /// Runs whose hash is above this are passed over. Choosing by content keeps both of a pair.
  uint64_t greatest_hash = UINT64_MAX;
  /// Within one call, blocks of positions go to side 0 or side 1, so that the sides share no
  /// element. Otherwise -1.
  int side = -1;

  constexpr bool takes(int64_t start) const {
    if (side < 0) return true;
    const int64_t block = 8 * length + 8;
    return start % block + length <= block &&
           static_cast<int>(mix(start / block * block) % 2) == side;
  }

  /// kBase to the power `length`.
  constexpr uint64_t leaving_weight() const {
    uint64_t weight = 1;
    for (int64_t i = 0; i < length; ++i) weight *= kBase;
    return weight;
  }
};

struct SharedRuns {
  /// Distinct runs found in both `x` and `y`: under the first seed, the other, and across the two.
  int64_t first_seed = 0;
  int64_t other_seed = 0;
  int64_t across = 0;
  /// Where the first of those under the first seed starts.
  std::optional<Repeat> example;

  double evidence() const { return static_cast<double>(first_seed + other_seed - across); }
  bool operator==(const SharedRuns&) const = default;
};

}  // namespace rngcheck::contracts
