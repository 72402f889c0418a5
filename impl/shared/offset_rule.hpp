#pragma once

#include <cstdint>
#include "impl/shared/integer_list.hpp"

namespace rngcheck::detail {

/// Whether the offset at `index` is as it should be in a level that rises from 0 to `end`.
RNGCHECK_HOST_DEVICE bool offset_is_valid(const IntegerList& level, int64_t index, int64_t end) {
  const int64_t offset = level[index];
  const bool follows = index == 0 ? offset == 0 : offset >= level[index - 1];
  return follows && (index == level.size - 1 ? offset == end : offset <= end);
}

}  // namespace rngcheck::detail
