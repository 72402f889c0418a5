// Dependence in outputs that hardly vary, such as a mask with a dozen ones in millions: whether
// the few places where they do vary line up at some lag.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>

#include "contracts/statistics/sample.hpp"

namespace rngcheck::contracts {

/// It takes crossings whose keys are on the host.
class RareEvents {
 public:
  /// Its first seed's values become the usual ones.
  explicit RareEvents(const Crossing& first);

  void add(const Crossing& crossing);
  /// Of the output that has fewer.
  int64_t count() const { return std::min(in_x_, in_y_); }
  /// Whether a whole copy would have stood out by now.
  bool is_enough() const;
  std::optional<int64_t> suspect_lag() const;

  /// How many more unusual values line up at `lag` under the same seed than across the two.
  double evidence(const Crossing& crossing, int64_t lag) const;

 private:
  /// The least count that chance seldom gives at any lag.
  int64_t threshold() const;

  Scratch<uint32_t> usual_x_;
  Scratch<uint32_t> usual_y_;
  int64_t in_x_ = 0;
  int64_t in_y_ = 0;
  int64_t pairs_ = 0;
  std::map<int64_t, int64_t> pairs_by_lag_;
};

}  // namespace rngcheck::contracts
