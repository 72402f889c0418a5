#pragma once

#include "rngcheck/tensor.hpp"

namespace rngcheck::cuda {

/// Queues a copy of dense elements of 4 or 8 bytes to a tensor with any strides, on one GPU.
void scatter(const void* dense, const Tensor& out, const Execution& execution);

}  // namespace rngcheck::cuda
