// The transforms of portable_transforms.hpp over arrays, for one Highway target.
#if defined(RNGCHECK_TRANSFORMS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef RNGCHECK_TRANSFORMS_INL
#undef RNGCHECK_TRANSFORMS_INL
#else
#define RNGCHECK_TRANSFORMS_INL
#endif

#include <hwy/highway.h>

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "impl/cpu/portable_simd.hpp"

HWY_BEFORE_NAMESPACE();
namespace rngcheck::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// The scalar forms. Without a native one Highway's MulAdd rounds twice, and std::fma never does.

template <class Transform>
void transform_array(const Transform& transform, const uint32_t* words, size_t count,
                     typename Transform::Value* HWY_RESTRICT values) {
  for (size_t i = 0; i < count; i += 2) {
    const auto pair = transform_pair(transform, words + i * detail::kWordsPerValue<Transform>);
    values[i] = pair[0];
    values[i + 1] = pair[1];
  }
}

inline void transform_array(const detail::BitsTransform& /*transform*/, const uint32_t* words,
                            size_t count, uint32_t* values) {
  std::memcpy(values, words, count * sizeof(uint32_t));
}

#if !(HWY_NATIVE_FMA && HWY_HAVE_FLOAT64)

template <class Real>
void scale_array(const Real* values, const uint8_t* kept, Real scale, size_t count, Real* out) {
  for (size_t i = 0; i < count; ++i) out[i] = detail::kept_or_zero(kept[i] != 0, values[i], scale);
}

#else

/// The scalar functions' steps on `kLanes` lanes of Real, or as many as the target has.
template <class Real, size_t kLanes = 64 / sizeof(Real)>
struct Simd {
  using Layout = detail::FloatLayout<Real>;
  using Word = typename Layout::Word;
  using Tag = hn::CappedTag<Real, kLanes>;
  using WordTag = hn::RebindToUnsigned<Tag>;
  using Reals = hn::Vec<Tag>;
  using Words = hn::Vec<WordTag>;
  static constexpr size_t kSize = hn::MaxLanes(Tag());

  static HWY_INLINE Reals all(Real value) { return hn::Set(Tag(), value); }
  static HWY_INLINE Words all_words(Word value) { return hn::Set(WordTag(), value); }

  /// The words of the values from `index` on.
  static HWY_INLINE Words load(const uint32_t* words, size_t index) {
    const hn::Repartition<uint32_t, Tag> tag;
    return hn::BitCast(WordTag(), hn::LoadU(tag, words + index * (sizeof(Word) / sizeof(*words))));
  }

  static HWY_INLINE Reals from_signed(Words words) {
    return hn::ConvertTo(Tag(), hn::BitCast(hn::RebindToSigned<Tag>(), words));
  }

  template <size_t kTerms>
  static HWY_INLINE Reals horner(const std::array<Real, kTerms>& coefficients, Reals x) {
    Reals sum = all(coefficients.back());
#pragma GCC unroll 24
    for (size_t i = 2; i <= kTerms; ++i) sum = hn::MulAdd(sum, x, all(coefficients[kTerms - i]));
    return sum;
  }

  /// Of two zeros, x86 gives the second operand.
  static HWY_INLINE Reals clamp(detail::Clamp<Real> bounds, Reals values) {
    return hn::Min(all(bounds.most), hn::Max(values, all(bounds.least)));
  }

  static HWY_INLINE Reals open_unit(Words words) {
    const Reals u =
        hn::MulAdd(hn::ConvertTo(Tag(), words), all(Layout::kWordStep), all(Layout::kWordStep / 2));
    return hn::Min(u, all(1 - Layout::kUniformStep));
  }

  template <size_t kTerms>
  static HWY_INLINE Reals log(const detail::ScaledLog<Real, kTerms>& table, Reals u) {
    const Words bits = hn::BitCast(WordTag(), u);
    const Words exponent =
        hn::And(hn::Sub(bits, all_words(Layout::kRootHalf)), all_words(Layout::kSignAndExponent));
    const Reals f = hn::Sub(hn::BitCast(Tag(), hn::Sub(bits, exponent)), all(1));
    return hn::MulAdd(f, horner(table.coefficients, f),
                      hn::Mul(from_signed(exponent), all(table.per_exponent)));
  }
};

// Transforms come by value, so that no store can be thought to change them.

template <class Real>
void transform_array(detail::UniformTransform<Real> uniform, const uint32_t* words, size_t count,
                     Real* values) {
  using S = Simd<Real>;
  const auto fill = [&](auto from_unit) HWY_ATTR {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i += S::kSize) {
      const auto steps = S::from_signed(hn::ShiftRight<S::Layout::kSpareBits>(S::load(words, i)));
      hn::StoreU(from_unit(hn::Mul(steps, S::all(S::Layout::kUniformStep))), typename S::Tag(),
                 values + i);
    }
  };
  if (uniform.is_unit()) return fill([](auto u) HWY_ATTR { return u; });
  fill([&](auto u) HWY_ATTR {
    return S::clamp(uniform.clamp, hn::MulAdd(u, S::all(uniform.width), S::all(uniform.low)));
  });
}

template <class Real>
void transform_array(detail::NormalTransform<Real> normal, const uint32_t* words, size_t count,
                     Real* values) {
  using S = Simd<Real>;
  const typename S::Tag tag;
  const typename S::WordTag word_tag;
  // Two short loops overlap their iterations better than one long one.
  for (size_t i = 0; i < count; i += 2 * S::kSize) {
    const auto word = hn::ConcatEven(word_tag, S::load(words, i + S::kSize), S::load(words, i));
    hn::StoreU(S::log(normal.squared_radius, S::open_unit(word)), tag, values + i);
  }
  for (size_t i = 0; i < count; i += 2 * S::kSize) {
    const auto word = hn::ConcatOdd(word_tag, S::load(words, i + S::kSize), S::load(words, i));
    const auto r = hn::CopySignToAbs(hn::Sqrt(hn::LoadU(tag, values + i)), hn::BitCast(tag, word));
    const auto centred = hn::Xor(hn::Add(word, word), S::all_words(S::Layout::kSign));
    const auto y = hn::Mul(S::from_signed(centred), S::all(2 * S::Layout::kWordStep));
    const auto square = hn::Mul(y, y);
    const auto first = hn::Mul(r, hn::Mul(y, S::horner(normal.sine, square)));
    const auto second = hn::Mul(r, S::horner(normal.cosine, square));
    hn::StoreInterleaved2(hn::NegMulAdd(first, S::all(normal.deviation), S::all(normal.mean)),
                          hn::MulAdd(second, S::all(normal.deviation), S::all(normal.mean)), tag,
                          values + i);
  }
}

template <class Real>
void transform_array(detail::ExponentialTransform<Real> exponential, const uint32_t* words,
                     size_t count, Real* values) {
  using S = Simd<Real>;
  for (size_t i = 0; i < count; i += S::kSize) {
    const auto log = S::log(exponential.log, S::open_unit(S::load(words, i)));
    hn::StoreU(hn::Mul(log, S::all(exponential.reciprocal)), typename S::Tag(), values + i);
  }
}

using Wide = Simd<double>;

/// Each tail piece is worked out only if a lane is in it.
HWY_INLINE Wide::Reals quantile_ratio(const detail::IntervalQuantile& quantile, Wide::Reals w) {
  constexpr double kCentralEnd = detail::IntervalQuantile::kCentralEnd;
  auto ratio = Wide::horner(quantile.pieces[0], hn::Sub(w, Wide::all(kCentralEnd / 2)));
  auto beyond = hn::Ge(w, Wide::all(kCentralEnd));
  for (size_t piece = 1; piece < quantile.pieces.size() && !hn::AllFalse(Wide::Tag(), beyond);
       ++piece) {
    const auto root = hn::Sqrt(w);
    const double end = quantile.ends[piece + 1];
    const auto x = hn::Sub(root, Wide::all((quantile.ends[piece] + end) / 2));
    ratio = hn::IfThenElse(beyond, Wide::horner(quantile.pieces[piece], x), ratio);
    beyond = hn::Ge(root, Wide::all(end));
  }
  return ratio;
}

HWY_INLINE Wide::Reals quantile_of(const detail::IntervalQuantile& quantile, Wide::Reals u) {
  const auto inside = Wide::all(quantile.inside);
  const auto p = hn::MulAdd(u, inside, Wide::all(quantile.below));
  const auto q = hn::MulAdd(hn::Sub(Wide::all(1), u), inside, Wide::all(quantile.above));
  const auto half_t = hn::MulAdd(u, inside, Wide::all(quantile.from_centre));
  const auto w = Wide::log(quantile.minus_log, hn::Mul(Wide::all(4), hn::Mul(p, q)));
  return hn::Mul(hn::Add(half_t, half_t), quantile_ratio(quantile, w));
}

template <class Real>
void transform_array(const detail::TruncatedTransform<Real>& truncated, const uint32_t* words,
                     size_t count, Real* values) {
  using S = Simd<Real, Wide::kSize>;
  const typename S::Tag tag;
  const auto deviation = Wide::all(truncated.deviation);
  const auto mean = Wide::all(truncated.mean);
  for (size_t i = 0; i < count; i += S::kSize) {
    auto value = S::open_unit(S::load(words, i));
    if constexpr (std::is_same_v<Real, double>) {
      value = hn::MulAdd(quantile_of(truncated.quantile, value), deviation, mean);
    } else {
      const auto z = quantile_of(truncated.quantile, hn::PromoteTo(Wide::Tag(), value));
      value = hn::DemoteTo(tag, hn::MulAdd(z, deviation, mean));
    }
    hn::StoreU(S::clamp(truncated.clamp, value), tag, values + i);
  }
}

inline void transform_array(detail::BernoulliTransform bernoulli, const uint32_t* words,
                            size_t count, uint8_t* values) {
  using S = Simd<float>;
  const hn::Rebind<uint8_t, S::Tag> byte_tag;
  const auto otherwise = S::all_words(bernoulli.always ? 1 : 0);
  for (size_t i = 0; i < count; i += S::kSize) {
    const auto below = hn::Lt(S::load(words, i), S::all_words(bernoulli.threshold));
    const auto flags = hn::IfThenElse(below, S::all_words(1), otherwise);
    hn::StoreU(hn::TruncateTo(byte_tag, flags), byte_tag, values + i);
  }
}

template <class Real>
void scale_array(const Real* values, const uint8_t* kept, Real scale, size_t count, Real* out) {
  using S = Simd<Real>;
  const typename S::Tag tag;
  const hn::Rebind<uint8_t, typename S::Tag> byte_tag;
  const hn::Rebind<int32_t, typename S::Tag> int_tag;
  const auto nan = hn::BitCast(tag, S::all_words(~S::Layout::kSign));
  for (size_t i = 0; i < count; i += S::kSize) {
    const auto whole = hn::PromoteTo(int_tag, hn::LoadU(byte_tag, kept + i));
    typename S::Reals flags;
    if constexpr (std::is_same_v<Real, double>) {
      flags = hn::PromoteTo(tag, whole);
    } else {
      flags = hn::ConvertTo(tag, whole);
    }
    const auto scaled = hn::Mul(hn::LoadU(tag, values + i), S::all(scale));
    const auto canonical = hn::IfThenElse(hn::IsNaN(scaled), nan, scaled);
    hn::StoreU(hn::IfThenElseZero(hn::Gt(flags, S::all(0)), canonical), tag, out + i);
  }
}

#endif

}  // namespace rngcheck::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
