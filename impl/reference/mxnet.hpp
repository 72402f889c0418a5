// MXNet 1.9's pooled generators. docs/profiles/mxnet.md has the rules.
#pragma once

#include <cstdint>
#include "impl/base/mxnet_pool.hpp"
#include "impl/reference/mersenne_twister.hpp"
#include "impl/reference/sampler.hpp"
#include "rngcheck/tensor.hpp"

namespace rngcheck::reference::mxnet {

/// Draws from any state of the CPU pool: it carries nothing from one element to the next.
SamplerPtr<Twister32> cpu_sampler(detail::MxnetDraw draw);

/// Writes elements [begin, end) of a GPU call, all from `states`. `out` starts at element `first`.
void fill_gpu(const detail::MxnetDraw& draw, const detail::MxnetStates& states, int64_t step,
              int64_t begin, int64_t end, int64_t first, const Tensor& out);

}  // namespace rngcheck::reference::mxnet
