// f16 and bf16 for one Highway target. Highway's own conversions truncate on some targets.
#if defined(RNGCHECK_HALVES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef RNGCHECK_HALVES_INL
#undef RNGCHECK_HALVES_INL
#else
#define RNGCHECK_HALVES_INL
#endif

#include <hwy/highway.h>

#include <cstddef>
#include <cstdint>

#include "impl/cpu/portable_simd.hpp"

HWY_BEFORE_NAMESPACE();
namespace rngcheck::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::CappedTag<float, 16>;
using IntTag = hn::RebindToSigned<FloatTag>;
using HalfTag = hn::Rebind<uint16_t, FloatTag>;
using Floats = hn::Vec<FloatTag>;
using Ints = hn::Vec<IntTag>;

HWY_INLINE Ints ints(int32_t value) { return hn::Set(IntTag(), value); }
HWY_INLINE Ints as_ints(Floats values) { return hn::BitCast(IntTag(), values); }
HWY_INLINE Floats as_floats(Ints bits) { return hn::BitCast(FloatTag(), bits); }

/// Drops the low bits, to nearest with ties to even.
template <int kBits>
HWY_INLINE Ints shift_rounding(Ints bits) {
  const Ints odd = hn::And(hn::ShiftRight<kBits>(bits), ints(1));
  return hn::ShiftRight<kBits>(hn::Add(hn::Add(bits, odd), ints((1 << (kBits - 1)) - 1)));
}

// Both formats convert magnitudes, as bits.

struct Bf16 {
  static HWY_INLINE Ints nearest(Ints magnitude) { return shift_rounding<16>(magnitude); }
  static HWY_INLINE Ints widened(Ints half) { return hn::ShiftLeft<16>(half); }
};

struct F16 {
  static constexpr int32_t kBiasGap = (127 - 15) << 23;
  static constexpr int32_t kLeastNormal = 0x400;
  static constexpr int32_t kInfinity = 0x7c00;

  // The f32 values above 1/2 are spaced as f16's subnormals are, so adding 1/2 rounds to those.
  static HWY_INLINE Floats one_half() { return hn::Set(FloatTag(), 0.5F); }

  static HWY_INLINE Ints nearest(Ints magnitude) {
    const Ints rebased = hn::Sub(magnitude, ints(kBiasGap));
    const Ints subnormal =
        hn::Sub(as_ints(hn::Add(as_floats(magnitude), one_half())), as_ints(one_half()));
    return hn::IfThenElse(hn::Lt(rebased, ints(kLeastNormal << 13)), subnormal,
                          hn::Min(shift_rounding<13>(rebased), ints(kInfinity)));
  }

  static HWY_INLINE Ints widened(Ints half) {
    const Ints gap =
        hn::IfThenElse(hn::Lt(half, ints(kInfinity)), ints(kBiasGap), ints(2 * kBiasGap));
    const Floats subnormal = hn::Sub(as_floats(hn::Add(half, as_ints(one_half()))), one_half());
    return hn::IfThenElse(hn::Lt(half, ints(kLeastNormal)), as_ints(subnormal),
                          hn::Add(hn::ShiftLeft<13>(half), gap));
  }
};

template <class Format>
void narrow_to(Rounding rounding, const float* values, size_t count, uint16_t* halves) {
  const Ints infinity = ints(0x7f800000);
  for (size_t i = 0; i < count; i += hn::Lanes(FloatTag())) {
    const Ints bits = as_ints(hn::LoadU(FloatTag(), values + i));
    const Ints magnitude = hn::And(bits, ints(INT32_MAX));
    const auto negative = hn::Lt(bits, ints(0));
    Ints half = Format::nearest(hn::Min(magnitude, infinity));
    if (rounding == Rounding::down) {
      const Ints back = Format::widened(half);
      const Ints away = hn::IfThenElseZero(hn::Lt(back, magnitude), ints(1));
      const Ints towards = hn::IfThenElseZero(hn::Gt(back, magnitude), ints(-1));
      half = hn::Add(half, hn::IfThenElse(negative, away, towards));
    }
    half = hn::Or(half, hn::IfThenElseZero(negative, ints(0x8000)));
    half = hn::IfThenElse(hn::Gt(magnitude, infinity), ints(0x7fff), half);
    hn::StoreU(hn::DemoteTo(HalfTag(), half), HalfTag(), halves + i);
  }
}

template <class Format>
void widen_from(const uint16_t* halves, size_t count, float* values) {
  for (size_t i = 0; i < count; i += hn::Lanes(FloatTag())) {
    const Ints half = hn::PromoteTo(IntTag(), hn::LoadU(HalfTag(), halves + i));
    const Floats magnitude = as_floats(Format::widened(hn::And(half, ints(0x7fff))));
    const Floats sign = as_floats(hn::ShiftLeft<16>(half));
    hn::StoreU(hn::CopySignToAbs(magnitude, sign), FloatTag(), values + i);
  }
}

inline void narrow(DType dtype, Rounding rounding, const float* values, size_t count,
                   uint16_t* halves) {
  (dtype == DType::f16 ? narrow_to<F16> : narrow_to<Bf16>)(rounding, values, count, halves);
}

inline void widen(DType dtype, const uint16_t* halves, size_t count, float* values) {
  (dtype == DType::f16 ? widen_from<F16> : widen_from<Bf16>)(halves, count, values);
}

}  // namespace rngcheck::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
