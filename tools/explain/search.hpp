// Finds the calls that give an array's values. See docs/explain.md.
#pragma once

#include <cstdint>
#include <string>
#include <vector>
#include "tools/explain/extent.hpp"

namespace rngcheck::explain {

struct SearchOptions {
  uint64_t seed = 0;
  uint64_t last_offset = uint64_t{1} << 20;
  /// If any are given, only the ops that take them are tried, and only with them.
  Params params;
  /// Also try the elements in column-major order, as they lie in the memory of such a tensor.
  bool column_major = false;
};

struct Match {
  Origin origin;
  Extent extent;
  /// The known GPUs on which the call matches this far, if it depends on the GPU.
  std::vector<std::string> gpus;
  /// Whether the values end before any thread's second turn, so that a larger GPU would do too.
  bool fits_larger_gpus = false;
  bool column_major = false;
};

struct Findings {
  int64_t count = 0;
  /// The best, which the values cannot tell apart. Each matches as far and as exactly.
  std::vector<Match> matches;
  /// What was tried, a line each, unless all values are explained.
  std::vector<std::string> searched;

  bool explains_all() const { return !matches.empty() && matches.front().extent.length == count; }
};

/// `data` is not empty. u16 and i16 are also read as the bits of bf16, and f32 values that all
/// fit bf16 as bf16. It uses every core.
Findings find_origins(const Array& data, const SearchOptions& options);

}  // namespace rngcheck::explain
