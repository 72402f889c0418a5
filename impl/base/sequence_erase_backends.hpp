#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include "rngcheck/sequence_erase.hpp"

namespace rngcheck {
namespace detail {

/// The offset that a level must end at.
int64_t level_end(const EraseOperands& operands, size_t level);

/// Says which rule the offset at `index` of `level` breaks. `before` is the one before it.
[[noreturn]] void refuse_offset(const EraseOperands& operands, size_t level, int64_t index,
                                int64_t offset, int64_t before);

}  // namespace detail

// All get valid tensors, and the host back ends valid offsets too.
namespace reference {
void erase_tokens(const EraseOperands& operands);
}
namespace cpu {
void erase_tokens(const EraseOperands& operands, int workers);
}
namespace cuda {
std::unique_ptr<PreparedOperator> prepare(const EraseOperands& operands);
}

}  // namespace rngcheck
