#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <type_traits>

#include "rngcheck/dtype.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::cuda {

/// The type that arithmetic on an element is done in.
template <class Element>
using Working = std::conditional_t<std::is_same_v<Element, double>, double, float>;

/// Elements that move in one instruction.
template <class Element, int kCount = 16 / sizeof(Element)>
struct alignas(sizeof(Element) * kCount) Pack {
  static constexpr int kSize = kCount;
  Element at[kCount];
};

/// Calls `visit` with a value of the device type of a float dtype.
template <class Visit>
void visit_float(DType dtype, Visit&& visit) {
  switch (dtype) {
    case DType::f16:
      return visit(__half{});
    case DType::bf16:
      return visit(__nv_bfloat16{});
    case DType::f32:
      return visit(float{});
    case DType::f64:
      return visit(double{});
    default:
      refuse(dtype, " is no float dtype");
  }
}

}  // namespace rngcheck::cuda
