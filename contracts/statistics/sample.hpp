#pragma once

#include <cstdint>
#include <optional>

#include "contracts/device/samples.hpp"
#include "contracts/model/array.hpp"
#include "contracts/model/measures.hpp"
#include "contracts/support/recycling.hpp"

namespace rngcheck::contracts {

/// An output as the tests of dependence use it.
struct Sample {
  /// Equal where the elements are.
  Scratch<uint32_t> keys;
  /// Within [-63, 63], and correlated where the elements are related.
  Scratch<int8_t> scores;
  /// If set, it stands in for both.
  std::optional<device::Sample> on_gpu;

  int64_t size() const { return on_gpu ? on_gpu->keys.size() : std::ssize(keys); }
};

/// Of an array on the host.
void take_keys(ArrayView array, Scratch<uint32_t>& keys);

/// Scores a value by its rank in a pilot output, so that no distribution needs to be known.
class Scorer {
 public:
  explicit Scorer(ArrayView pilot);

  /// Of an array on the host.
  void score(ArrayView array, Scratch<int8_t>& scores) const;
  const ScoreTable& table() const { return table_; }

 private:
  ScoreTable table_;
};

/// Two outputs `x` and `y` under each of two independent seeds. If `x` and `y` are independent,
/// exchanging the two `y` changes nothing in distribution; each test of dependence is a statistic
/// that this exchange negates. Within one call, `y` is `x`.
struct Crossing {
  const Sample& x;
  const Sample& y;
  const Sample& other_x;
  const Sample& other_y;

  bool within_one_call() const { return &x == &y; }
  std::optional<device::Crossing> on_gpu() const {
    if (!x.on_gpu || !y.on_gpu || !other_x.on_gpu || !other_y.on_gpu) return std::nullopt;
    return device::Crossing{*x.on_gpu, *y.on_gpu, *other_x.on_gpu, *other_y.on_gpu};
  }
};

}  // namespace rngcheck::contracts
