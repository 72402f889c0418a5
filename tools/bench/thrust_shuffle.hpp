#pragma once

#include "rngcheck/tensor.hpp"

namespace rngcheck::bench {

/// Queues Thrust's shuffle of the indices of `out`, which is i32 or i64. It takes its scratch from
/// `room`, so that it neither allocates nor waits.
void thrust_shuffle(const Tensor& out, const Tensor& room, void* stream);

}  // namespace rngcheck::bench
