// The steps of the CPU back end, each over one array, on the best SIMD target of this machine.
// Pointers need no more alignment than their elements.
#pragma once

#include <cstddef>
#include <cstdint>

#include "impl/shared/portable_plan.hpp"
#include "rngcheck/generator.hpp"

namespace rngcheck::cpu {

/// A step may round its count up to a multiple of this, so arrays must have room for that.
inline constexpr size_t kCountMultiple = 128;

enum class Rounding { nearest, down };

// These two write exactly `count` values: the words, or the uniforms on [0, 1) that they make.
void generate_words(Position start, size_t count, uint32_t* words);
void generate_units(Position start, size_t count, float* units);

/// `values` are of the transform's Value type.
void transform_words(const detail::FillPlan& plan, const uint32_t* words, size_t count,
                     void* values);

// Between f32 and f16 or bf16.
void narrow(DType dtype, Rounding rounding, const float* values, size_t count, uint16_t* halves);
void widen(DType dtype, const uint16_t* halves, size_t count, float* values);

/// Dropout's arithmetic on f32 or f64. `out` may be `values`.
void scale_kept(DType dtype, const void* values, const uint8_t* kept, double scale, size_t count,
                void* out);

}  // namespace rngcheck::cpu
