#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace rngcheck {

/// The two of 8 bits are OCP's, which an audit takes as outputs. No op makes them.
enum class DType { u8, u16, u32, u64, i8, i16, i32, i64, f16, bf16, f32, f64, f8e4m3, f8e5m2 };

std::string to_text(DType dtype);
DType parse_dtype(std::string_view name);

int size_of(DType dtype);
bool is_float(DType dtype);

/// The value of the element with these bits. Exact, but for integers beyond 2^53.
double value_of(DType dtype, uint64_t bits);

/// The bits of the element nearest to `value`, ties to even. An integer dtype must hold `value`.
uint64_t bits_of(DType dtype, double value);

/// The distance from `value` to the dtype's next value away from zero; 0 for an integer dtype.
double spacing_at(DType dtype, double value);

/// A decimal that reads back as the element with these bits.
std::string element_text(DType dtype, uint64_t bits);

}  // namespace rngcheck
