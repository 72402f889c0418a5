#pragma once

#include <cstdint>

#include "impl/shared/strides.hpp"

namespace rngcheck::detail {

/// Dense i32 or i64, seen as i64. The width is a run-time fact, so that code is compiled once.
struct IntegerList {
  void* data;
  int64_t size;
  bool wide;

  explicit IntegerList(const Tensor& tensor)
      : data(tensor.data), size(tensor.size()), wide(tensor.dtype == DType::i64) {}

  RNGCHECK_HOST_DEVICE int64_t operator[](int64_t index) const {
    return wide ? static_cast<int64_t*>(data)[index] : static_cast<int32_t*>(data)[index];
  }

  RNGCHECK_HOST_DEVICE void set(int64_t index, int64_t value) const {
    if (wide) {
      static_cast<int64_t*>(data)[index] = value;
    } else {
      static_cast<int32_t*>(data)[index] = static_cast<int32_t>(value);
    }
  }
};

}  // namespace rngcheck::detail
