#pragma once

#include <vector>

#include "contracts/trace/finding.hpp"
#include "contracts/trace/trace.hpp"

namespace rngcheck::contracts::trace {

/// One for each generator, with its copies in all processes. Those at fault come first, and past a
/// few dozen the rest are left out.
std::vector<Timeline> draw_timelines(const Trace& trace, const std::vector<Judgement>& judgements);

}  // namespace rngcheck::contracts::trace
