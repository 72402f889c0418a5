#include "rngcheck/sequence_erase.hpp"
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "impl/api/operator_rules.hpp"
#include "impl/base/sequence_erase_backends.hpp"
#include "impl/shared/offset_rule.hpp"
#include "rngcheck/config.hpp"
#include "rngcheck/cuda.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck {
namespace {

using detail::Access;
using detail::NamedTensor;

void validate_tensors(const EraseOperands& operands) {
  if (operands.lod.empty()) refuse("sequence_erase needs at least one level of offsets");
  const NamedTensor values{operands.values, "values", Access::read};
  const NamedTensor out{operands.out, "out", Access::write};
  const NamedTensor out_offsets{operands.out_offsets, "out_offsets", Access::write};
  std::vector<NamedTensor> named = {
      values, {operands.tokens, "tokens", Access::read}, out, out_offsets};
  for (size_t level = 0; level < operands.lod.size(); ++level) {
    named.push_back({operands.lod[level], cat("lod[", level, "]"), Access::read});
  }
  detail::validate_together(named);
  for (const NamedTensor& list : named) detail::validate_integer_list(list);
  for (const NamedTensor& level : std::span(named).last(operands.lod.size())) {
    if (level.tensor.size() == 0) refuse(level.name, " is empty; with no sequences it is [0]");
  }
  detail::validate_same_shape_and_dtype(out, values);
  detail::validate_same_shape_and_dtype(out_offsets, named.back());
}

void validate_offsets(const EraseOperands& operands) {
  for (size_t level = 0; level < operands.lod.size(); ++level) {
    const detail::IntegerList offsets(operands.lod[level]);
    const int64_t end = detail::level_end(operands, level);
    for (int64_t i = 0; i < offsets.size; ++i) {
      if (detail::offset_is_valid(offsets, i, end)) continue;
      detail::refuse_offset(operands, level, i, offsets[i], i == 0 ? 0 : offsets[i - 1]);
    }
  }
}

int64_t last_element(const Tensor& list, void* stream) {
  if (!list.device.is_cuda()) return detail::IntegerList(list)[list.size() - 1];
  const int width = size_of(list.dtype);
  int64_t last = 0;  // Little-endian and not negative, so an i32 may fill the low half.
  cuda::copy(&last, static_cast<std::byte*>(list.data) + (list.size() - 1) * width, width, stream);
  cuda::synchronize(stream);
  return last;
}

}  // namespace

std::unique_ptr<PreparedOperator> prepare_sequence_erase(const EraseOperands& operands) {
  validate_tensors(operands);
  if (operands.out.device.is_cuda()) {
    cuda::require_device(operands.out.device.index);
    if constexpr (kHasCuda) return cuda::prepare(operands);
  }
  return detail::on_host([operands](const Execution& execution) {
    validate_offsets(operands);
    if (execution.backend == Backend::reference) return reference::erase_tokens(operands);
    cpu::erase_tokens(operands, execution.workers);
  });
}

int64_t sequence_erase(const EraseOperands& operands, const Execution& execution) {
  detail::run_once(operands.out.device, execution,
                   [&] { return prepare_sequence_erase(operands); });
  return last_element(operands.out_offsets, execution.stream);
}

}  // namespace rngcheck
