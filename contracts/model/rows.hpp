// A subject whose rows each have a seed and an offset of their own.
#pragma once

#include <cstdint>

namespace rngcheck::contracts {

struct Row {
  /// Which row of the trial's inputs it has.
  int64_t index = 0;
  uint64_t seed = 0;
  uint64_t offset = 0;
};

/// In an ordinary call, row i has the call's seed plus i steps, and the call's offset.
struct RowSeeds {
  explicit RowSeeds(int seed_bits);

  uint64_t step = 0;
  /// With up to this many rows, calls whose seeds `seeds` relates have no row's seed in common.
  int64_t most_rows;
};

}  // namespace rngcheck::contracts
