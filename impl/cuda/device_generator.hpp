#pragma once

#include <cstdint>
#include "rngcheck/generator.hpp"

namespace rngcheck::cuda {

/// Queues a one-thread kernel that adds `words` to the offset, or records that they do not fit.
void advance_state(DeviceGenerator::State* state, uint64_t words, int device, void* stream);

}  // namespace rngcheck::cuda
