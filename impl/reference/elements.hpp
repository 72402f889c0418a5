// Element access by logical row-major index, one element at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "rngcheck/tensor.hpp"

namespace rngcheck::reference {

inline std::byte* address_of(const Tensor& tensor, int64_t index) {
  int64_t position = 0;
  for (int axis = tensor.rank - 1; axis > 0; --axis) {
    position += index % tensor.shape[axis] * tensor.strides[axis];
    index /= tensor.shape[axis];
  }
  position += index * tensor.strides[0];
  return static_cast<std::byte*>(tensor.data) + position * size_of(tensor.dtype);
}

inline uint64_t load_bits(const Tensor& tensor, int64_t index) {
  uint64_t bits = 0;
  std::memcpy(&bits, address_of(tensor, index), size_of(tensor.dtype));
  return bits;
}

inline void store_bits(const Tensor& tensor, int64_t index, uint64_t bits) {
  std::memcpy(address_of(tensor, index), &bits, size_of(tensor.dtype));
}

inline double load(const Tensor& tensor, int64_t index) {
  return value_of(tensor.dtype, load_bits(tensor, index));
}

/// Rounds to the nearest value of the tensor's dtype.
inline void store(const Tensor& tensor, int64_t index, double value) {
  store_bits(tensor, index, bits_of(tensor.dtype, value));
}

}  // namespace rngcheck::reference
