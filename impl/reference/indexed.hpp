#pragma once

#include <cstdint>
#include "impl/base/indexed_spec.hpp"
#include "rngcheck/tensor.hpp"

namespace rngcheck::reference {

/// Element `i` of `out` gets the value at index `first + i`.
void indexed_fill(uint64_t seed, const detail::IndexedTransform& transform, uint64_t first,
                  const Tensor& out);

}  // namespace rngcheck::reference
