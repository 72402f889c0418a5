// Removes listed tokens from a batch of ragged sequences, and keeps the order of the rest.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "rngcheck/prepared_operator.hpp"
#include "rngcheck/tensor.hpp"

namespace rngcheck {

/// Each is dense, i32 or i64, of shape [count] or [count, 1], and all are on one device. Neither
/// output overlaps another tensor.
struct EraseOperands {
  Tensor values;
  /// Levels of offsets, outermost first. Each starts at 0, never goes down, and ends at the number
  /// of sequences in the next level, or for the last level at the number of values.
  std::vector<Tensor> lod;
  /// In any order; repeats are allowed.
  Tensor tokens;
  /// Like `values`. The survivors go to its front, and the rest is left as it was.
  Tensor out;
  /// Like the last level, which it replaces. Its last element is the number of survivors.
  Tensor out_offsets;
};

/// Returns the number of survivors, when the outputs are complete. Bad offsets change nothing.
int64_t sequence_erase(const EraseOperands& operands, const Execution& execution = {});

std::unique_ptr<PreparedOperator> prepare_sequence_erase(const EraseOperands& operands);

}  // namespace rngcheck
