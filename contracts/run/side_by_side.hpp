#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "contracts/model/trial.hpp"

namespace rngcheck::contracts {

/// Calls `work` with each index of `trials`, starting them in order on up to `threads` threads,
/// and with few large ones at a time. Once a call returns false no more are started, so every
/// trial before that one is done, as if they had run in turn.
void side_by_side(const std::vector<Trial>& trials, int threads,
                  const std::function<bool(size_t)>& work);

}  // namespace rngcheck::contracts
