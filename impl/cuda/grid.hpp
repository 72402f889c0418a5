#pragma once

#include <cstdint>
#include "impl/base/grid_spec.hpp"
#include "rngcheck/profile.hpp"

namespace rngcheck::cuda {

// As their namesakes in the reference.
void grid_fill(const detail::Grid& grid, const detail::GridTransform& transform, int64_t first,
               const Tensor& out, const Execution& execution);
void grid_dropout(const detail::Grid& grid, const detail::GridDropout& dropout, int64_t first,
                  const Operands& operands, const Execution& execution);
void apply_mask(const detail::Masking& masking, const Operands& operands,
                const Execution& execution);

}  // namespace rngcheck::cuda
