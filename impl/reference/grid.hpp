#pragma once

#include <cstdint>
#include "impl/base/grid_spec.hpp"
#include "rngcheck/profile.hpp"

namespace rngcheck::reference {

// Each writes the launch's elements from number `first` on.
void grid_fill(const detail::Grid& grid, const detail::GridTransform& transform, int64_t first,
               const Tensor& out);
void grid_dropout(const detail::Grid& grid, const detail::GridDropout& dropout, int64_t first,
                  const Operands& operands);

/// Reads the mask instead of writing it.
void apply_mask(const detail::Masking& masking, const Operands& operands);

}  // namespace rngcheck::reference
