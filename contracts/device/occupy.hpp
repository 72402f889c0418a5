#pragma once

#include <chrono>

namespace rngcheck::contracts::device {

/// Queues a kernel that takes every thread of the GPU for that long, so that no other can start.
void occupy(void* stream, std::chrono::milliseconds duration);

}  // namespace rngcheck::contracts::device
