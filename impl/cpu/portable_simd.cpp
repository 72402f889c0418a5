#include "impl/cpu/portable_simd.hpp"

#include <cstddef>
#include <cstdint>
#include <variant>

// Vectors of unknown size cannot be members. Arm machines that have them also have NEON.
#ifndef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#endif

// Highway includes this file again for each target.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "impl/cpu/portable_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "impl/cpu/halves-inl.hpp"
#include "impl/cpu/philox-inl.hpp"
#include "impl/cpu/portable_transforms-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace rngcheck::cpu::HWY_NAMESPACE {

void transform_words(const detail::FillPlan& plan, const uint32_t* words, size_t count,
                     void* values) {
  std::visit(
      [&]<class Transform>(const Transform& transform) {
        transform_array(transform, words, count, static_cast<typename Transform::Value*>(values));
      },
      plan);
}

void scale_kept(DType dtype, const void* values, const uint8_t* kept, double scale, size_t count,
                void* out) {
  if (dtype == DType::f64) {
    scale_array(static_cast<const double*>(values), kept, scale, count, static_cast<double*>(out));
  } else {
    scale_array(static_cast<const float*>(values), kept, static_cast<float>(scale), count,
                static_cast<float*>(out));
  }
}

}  // namespace rngcheck::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rngcheck::cpu {

HWY_EXPORT(generate_words);
HWY_EXPORT(generate_units);
HWY_EXPORT(transform_words);
HWY_EXPORT(narrow);
HWY_EXPORT(widen);
HWY_EXPORT(scale_kept);

void generate_words(Position start, size_t count, uint32_t* words) {
  HWY_DYNAMIC_DISPATCH(generate_words)(start, count, words);
}

void generate_units(Position start, size_t count, float* units) {
  HWY_DYNAMIC_DISPATCH(generate_units)(start, count, units);
}

void transform_words(const detail::FillPlan& plan, const uint32_t* words, size_t count,
                     void* values) {
  HWY_DYNAMIC_DISPATCH(transform_words)(plan, words, count, values);
}

void narrow(DType dtype, Rounding rounding, const float* values, size_t count, uint16_t* halves) {
  HWY_DYNAMIC_DISPATCH(narrow)(dtype, rounding, values, count, halves);
}

void widen(DType dtype, const uint16_t* halves, size_t count, float* values) {
  HWY_DYNAMIC_DISPATCH(widen)(dtype, halves, count, values);
}

void scale_kept(DType dtype, const void* values, const uint8_t* kept, double scale, size_t count,
                void* out) {
  HWY_DYNAMIC_DISPATCH(scale_kept)(dtype, values, kept, scale, count, out);
}

}  // namespace rngcheck::cpu
#endif
