// Runs of values that two outputs share, wherever they lie. This finds reuse whose position
// changes with the seed, as after a rejection loop.
#pragma once

#include <cstdint>
#include <optional>

#include "contracts/statistics/fingerprints.hpp"
#include "contracts/statistics/sample.hpp"

namespace rngcheck::contracts {

struct SharedRuns {
  /// Distinct runs found in both `x` and `y`: under the first seed, the other, and across the two.
  int64_t first_seed = 0;
  int64_t other_seed = 0;
  int64_t across = 0;
  /// Where one of those under the first seed starts.
  std::optional<Repeat> example;

  double evidence() const { return static_cast<double>(first_seed + other_seed - across); }
  bool is_suspect() const;
};

SharedRuns shared_runs(const Crossing& crossing, int64_t length);

}  // namespace rngcheck::contracts
