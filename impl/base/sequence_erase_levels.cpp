#include <cstddef>
#include <cstdint>
#include <string>
#include "impl/base/sequence_erase_backends.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::detail {

int64_t level_end(const EraseOperands& operands, size_t level) {
  return level + 1 == operands.lod.size() ? operands.values.size()
                                          : operands.lod[level + 1].size() - 1;
}

void refuse_offset(const EraseOperands& operands, size_t level, int64_t index, int64_t offset,
                   int64_t before) {
  const std::string found = cat("lod[", level, "][", index, "] is ", offset);
  if (index == 0 && offset != 0) refuse(found, "; offsets must start at 0");
  if (offset < before) refuse(found, " after ", before, "; offsets must not go down");
  refuse(found, "; this level must end at ", level_end(operands, level), ", the number of ",
         level + 1 == operands.lod.size() ? "values" : cat("sequences in lod[", level + 1, "]"));
}

}  // namespace rngcheck::detail
