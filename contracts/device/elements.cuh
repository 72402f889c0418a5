#pragma once

#include <cuda_fp16.h>

#include <cstdint>

#include "contracts/model/array.hpp"

namespace rngcheck::contracts::device {

/// An array as a kernel reads it. All threads take the same branch, so one kernel serves each
/// dtype.
struct Elements {
  using Bits = unsigned long long;
  using Value = double;

  explicit Elements(ArrayView array)
      : data(array.data), dtype(array.dtype()), width(size_of(dtype)) {}

  __device__ Bits bits(int64_t i) const {
    if (width == 4) return static_cast<const uint32_t*>(data)[i];
    if (width == 2) return static_cast<const uint16_t*>(data)[i];
    if (width == 1) return static_cast<const uint8_t*>(data)[i];
    return static_cast<const uint64_t*>(data)[i];
  }

  __device__ double value_of(uint64_t bits) const {
    const auto word = static_cast<uint32_t>(bits);
    const auto half = [](uint32_t low) { return __half2float(__ushort_as_half(low)); };
    if (dtype == DType::f32) return __uint_as_float(word);
    switch (dtype) {
      case DType::f64:
        return __longlong_as_double(bits);
      case DType::bf16:
        return __uint_as_float(word << 16);
      case DType::f16:
        return half(word);
      case DType::f8e5m2:
        return half(word << 8);
      case DType::f8e4m3:
        return word % 128 == 127 ? half(0x7E00) : half(word / 128 << 15 | word % 128 << 7) * 256;
      case DType::i8:
      case DType::i16:
      case DType::i32:
      case DType::i64:
        return static_cast<double>(static_cast<int64_t>(bits << (64 - 8 * width)) >>
                                   (64 - 8 * width));
      default:
        return static_cast<double>(bits);
    }
  }

  __device__ double value(int64_t i) const { return value_of(bits(i)); }

  /// The least `Value` that is not below it.
  __device__ static Value rounded_up(double value) { return value; }

  const void* data;
  DType dtype;
  int width;
};

/// The same for f32 alone, which spares the billions of values of a bulk the work in 64 bits.
struct Floats {
  using Bits = unsigned;
  using Value = float;

  explicit Floats(ArrayView array) : data(reinterpret_cast<const Bits*>(array.data)) {}

  __device__ Bits bits(int64_t i) const { return data[i]; }
  __device__ Value value_of(Bits bits) const { return __uint_as_float(bits); }
  __device__ static Value rounded_up(double value) { return __double2float_ru(value); }

  const Bits* data;
};

}  // namespace rngcheck::contracts::device
