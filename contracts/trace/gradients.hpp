// Which draws and loaders feed gradients. docs/trace.md has the reasoning.
#pragma once

#include <cstdint>

#include "contracts/trace/trace.hpp"

namespace rngcheck::contracts::trace {

/// Sets each draw's `pass` and `feeds_gradients`, and each epoch's `pass`.
void find_what_feeds_gradients(Trace& trace);

/// The number of the autograd node that a draw of a forward pass goes into.
uint64_t node_of(const Trace& trace, const Draw& draw);

}  // namespace rngcheck::contracts::trace
