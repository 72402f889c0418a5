#pragma once

#include "contracts/trace/finding.hpp"
#include "contracts/trace/trace.hpp"

namespace rngcheck::contracts::trace {

/// Finds the first draw in which two runs differ, and why.
Judgement judge_diff(const Trace& first, const Trace& second);

/// `resumed` went on from a checkpoint of `whole`, to the same last step. There is a finding for
/// each generator that did not go on as it had.
Judgement judge_resume(const Trace& whole, const Trace& resumed);

}  // namespace rngcheck::contracts::trace
