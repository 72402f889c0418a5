// What each process of a trace is to the others, and what each draw is for.
#pragma once

#include "contracts/trace/trace.hpp"

namespace rngcheck::contracts::trace {

/// Gives loaders' workers and their draws their epochs, and ranks their jobs.
void find_workers_and_jobs(Trace& trace);

/// Marks the draws that the program's results do not rest on, and those that workers mean to share.
/// It comes after the gradients.
void find_purposes(Trace& trace);

}  // namespace rngcheck::contracts::trace
