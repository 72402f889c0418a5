#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "contracts/model/array.hpp"

namespace rngcheck::contracts {

/// An output as the tests of dependence use it.
struct Sample {
  /// Equal where the elements are.
  std::vector<uint32_t> keys;
  /// Within [-63, 63], and correlated where the elements are related.
  std::vector<int8_t> scores;

  int64_t size() const { return std::ssize(keys); }
};

void take_keys(const Array& array, std::vector<uint32_t>& keys);

/// Scores a value by its rank in a pilot output, so that no distribution needs to be known.
class Scorer {
 public:
  explicit Scorer(const Array& pilot);
  void score(const Array& array, std::vector<int8_t>& scores) const;

 private:
  size_t bin(double value) const;

  double origin_ = 0;
  double bins_per_unit_ = 0;
  std::vector<int8_t> table_;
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
};

}  // namespace rngcheck::contracts
