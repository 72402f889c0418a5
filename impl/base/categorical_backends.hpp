#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "rngcheck/portable.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck {
namespace detail {

/// The back ends get validated operands, with at least one class.
struct Lottery : portable::CategoricalOperands {
  int64_t rows() const { return out.size(); }
  int64_t classes() const { return weights.shape[weights.rank - 1]; }
  int64_t class_stride() const { return weights.strides[weights.rank - 1]; }

  /// Class 0 of each row.
  Tensor row_starts() const {
    Tensor starts = weights;
    --starts.rank;
    return starts;
  }

  [[noreturn]] void refuse_class(int64_t row, int64_t index, float value) const {
    refuse("row ", row, " has the ", logits ? "logit " : "weight ",
           element_text(DType::f32, bits_of(DType::f32, value)), " for class ", index,
           logits ? "; a logit must be finite or -inf" : "; a weight must be finite and 0 or more");
  }

  [[noreturn]] void refuse_empty_row(int64_t row) const {
    refuse("row ", row, " has the ", logits ? "logit -inf" : "weight 0",
           " for every class, so there is nothing to draw");
  }
};

}  // namespace detail

// The host back ends put a class for each row in `drawn`, and refuse the first bad row.
namespace reference {
void draw_classes(const detail::Lottery& lottery, std::span<int64_t> drawn);
}
namespace cpu {
void draw_classes(const detail::Lottery& lottery, std::span<int64_t> drawn, int workers);
}
namespace cuda {
std::unique_ptr<PreparedOperator> prepare(const detail::Lottery& lottery);
}

}  // namespace rngcheck
