#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "contracts/model/trial.hpp"

namespace rngcheck::contracts {

struct Crew {
  int threads = 1;
  /// In the trials that run at once, unless there is just one.
  int64_t most_elements = INT64_MAX;
  /// The calling thread is their HomeThread, and not one of them.
  bool has_home = false;
};

/// Calls `work` with each index of `trials`, starting them in order. Once a call returns false no
/// more are started, so every trial before that one is done, as if they had run in turn.
void side_by_side(const std::vector<Trial>& trials, const Crew& crew,
                  const std::function<bool(size_t)>& work);

}  // namespace rngcheck::contracts
