#pragma once

#include <cstdint>

#include "impl/base/mxnet_pool.hpp"
#include "rngcheck/tensor.hpp"

namespace rngcheck::cuda {

/// Writes elements [begin, end) of an MXNet GPU call, all from `states`. `out` starts at element
/// `first`.
void fill_mxnet_gpu(const detail::MxnetDraw& draw, const detail::MxnetStates& states, int64_t step,
                    int64_t begin, int64_t end, int64_t first, const Tensor& out,
                    const Execution& execution);

}  // namespace rngcheck::cuda
