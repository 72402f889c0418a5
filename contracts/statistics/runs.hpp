// Runs of values that two outputs share, wherever they lie. This finds reuse whose position
// changes with the seed, as after a rejection loop.
#pragma once

#include <cstdint>

#include "contracts/model/measures.hpp"
#include "contracts/statistics/sample.hpp"

namespace rngcheck::contracts {

bool is_suspect(const SharedRuns& runs);

SharedRuns shared_runs(const Crossing& crossing, int64_t length);

}  // namespace rngcheck::contracts
