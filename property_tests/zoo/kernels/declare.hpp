// Shorthand for declaring the zoo's subjects.
#pragma once

#include <cstdint>

#include "rngcheck/subject.h"

namespace zoo {

using Call = const rngcheck_call*;
using Reserve = uint64_t (*)(Call);

template <class T>
T* output(Call call, int index = 0) {
  return static_cast<T*>(call->outputs[index].data);
}

template <class T>
T* input(Call call, int index = 0) {
  return static_cast<T*>(call->inputs[index].data);
}

constexpr rngcheck_operand out(rngcheck_dtype dtype, const char* expect) {
  return {.name = "out", .dtype = dtype, .expect = expect};
}

inline constexpr rngcheck_operand kUniform = out(RNGCHECK_F32, "uniform");

constexpr rngcheck_subject subject(const char* name, const rngcheck_operand& result,
                                   rngcheck_kernel fill, Reserve reserve, uint32_t promises = 0) {
  return {.name = name,
          .outputs = &result,
          .output_count = 1,
          .fill = fill,
          .reserve = reserve,
          .promises = promises};
}

constexpr int64_t ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }

/// Reserves one step of the offset for every `Elements` elements.
template <int Elements>
uint64_t one_per(Call call) {
  return ceil_div(call->n, Elements);
}

template <uint64_t Steps>
uint64_t always(Call /*call*/) {
  return Steps;
}

}  // namespace zoo
