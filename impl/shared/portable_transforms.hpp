// How words become values on the tuned back ends. A transform holds every number that it needs,
// coefficients too, so that a kernel finds them among its parameters. CUDA runs these functions,
// and so does the CPU wherever it has no vector form.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <numbers>
#include <type_traits>

#include "impl/base/portable_constants.hpp"
#include "impl/shared/strides.hpp"

namespace rngcheck::detail {

template <class To, class From>
RNGCHECK_HOST_DEVICE To reinterpreted(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof(To));
  return to;
}

template <class Real>
struct FloatLayout {
  using Word = std::conditional_t<sizeof(Real) == 4, uint32_t, uint64_t>;
  using Signed = std::make_signed_t<Word>;

  static constexpr int kDigits = std::numeric_limits<Real>::digits;
  /// The bits of a word that a uniform value has no room for.
  static constexpr int kSpareBits = 8 * sizeof(Word) - kDigits;
  static constexpr Word kSign = ~(~Word{0} >> 1);
  static constexpr Word kSignAndExponent = ~Word{0} << (kDigits - 1);
  /// The bits of sqrt(1/2).
  static constexpr Word kRootHalf = sizeof(Real) == 4 ? 0x3f3504f3 : 0x3fe6a09e667f3bcd;
  static constexpr Real kUniformStep = std::numeric_limits<Real>::epsilon() / 2;
  static constexpr Real kWordStep = Real{0.5} / kSign;
};

template <class Real>
using WordOf = typename FloatLayout<Real>::Word;

template <class Real, size_t kTerms>
RNGCHECK_HOST_DEVICE Real horner(const std::array<Real, kTerms>& coefficients, Real x) {
  Real sum = coefficients[kTerms - 1];
  for (int power = kTerms - 2; power >= 0; --power) sum = std::fma(sum, x, coefficients[power]);
  return sum;
}

/// A bound is never -0, so the hardware's minimum and maximum agree with the comparisons.
template <class Real>
struct Clamp {
  Real least;
  Real most;

  RNGCHECK_HOST_DEVICE Real operator()(Real value) const {
#ifdef __CUDA_ARCH__
    if constexpr (sizeof(Real) == 4) return fminf(fmaxf(value, least), most);
#endif
    return value <= least ? least : value > most ? most : value;
  }
};

template <class Real>
RNGCHECK_HOST_DEVICE Real to_open_unit(WordOf<Real> word) {
  using Layout = FloatLayout<Real>;
  const Real u = std::fma(static_cast<Real>(word), Layout::kWordStep, Layout::kWordStep / 2);
  return std::fmin(u, 1 - Layout::kUniformStep);
}

/// The correctly rounded root of a number that is far from 0 and from infinity.
template <class Real>
RNGCHECK_HOST_DEVICE Real moderate_sqrt(Real x) {
#ifdef __CUDA_ARCH__
  // The steps of sqrtf, without its branch for the ends of the range.
  if constexpr (sizeof(Real) == 4) {
    float inverse;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(x));
    const float guess = x * inverse;
    return fmaf(fmaf(-guess, guess, x), 0.5F * inverse, guess);
  }
#endif
  return std::sqrt(x);
}

/// factor * ln(u), for a normal u. The factor is plus or minus a power of two, so folding it into
/// the coefficients changes no rounding.
template <class Real, size_t kTerms>
struct ScaledLog {
  using Layout = FloatLayout<Real>;

  std::array<Real, kTerms> coefficients;
  /// Multiplies the exponent where it stands in the word, unshifted.
  Real per_exponent;

  ScaledLog(const std::array<Real, kTerms>& table, Real factor)
      : coefficients(table),
        per_exponent(factor * std::numbers::ln2_v<Real> * std::numeric_limits<Real>::epsilon()) {
    for (Real& coefficient : coefficients) coefficient *= factor;
  }

  RNGCHECK_HOST_DEVICE Real operator()(Real u) const {
    const auto bits = reinterpreted<WordOf<Real>>(u);
    const auto exponent = (bits - Layout::kRootHalf) & Layout::kSignAndExponent;
    const Real f = reinterpreted<Real>(bits - exponent) - 1;
    const auto whole = static_cast<Real>(static_cast<typename Layout::Signed>(exponent));
    return std::fma(f, horner(coefficients, f), whole * per_exponent);
  }
};

template <class Real>
using FullLog = ScaledLog<Real, Polynomials<Real>::kLog.size()>;

// Each transform makes one Value of one Word.

struct BitsTransform {
  using Word = uint32_t;
  using Value = uint32_t;

  RNGCHECK_HOST_DEVICE Value operator()(Word word) const { return word; }
};

/// Uniform on [0, 1).
template <class Real>
struct UnitTransform {
  using Word = WordOf<Real>;
  using Value = Real;

  RNGCHECK_HOST_DEVICE Value operator()(Word word) const {
    using Layout = FloatLayout<Real>;
    const Word steps = word >> Layout::kSpareBits;
#ifdef __CUDA_ARCH__
    // As a float, so short an integer is that many times the least subnormal. That saves the
    // conversion on a GPU, where subnormals are as fast as any number.
    constexpr Real kScale = Layout::kUniformStep / std::numeric_limits<Real>::denorm_min();
    return reinterpreted<Real>(steps) * kScale;
#else
    return static_cast<Real>(steps) * Layout::kUniformStep;
#endif
  }
};

/// Clamping before a 16-bit dtype's rounding gives what clamping after it would.
template <class Real>
struct UniformTransform {
  using Word = WordOf<Real>;
  using Value = Real;

  Real low;
  Real width;
  Clamp<Real> clamp;

  /// Whether scaling and clamping change nothing, in any dtype.
  bool is_unit() const { return low == 0 && width == 1; }

  RNGCHECK_HOST_DEVICE Value operator()(Word word) const {
    return clamp(std::fma(UnitTransform<Real>{}(word), width, low));
  }
};

/// The exception: two values of two words.
template <class Real>
struct NormalTransform {
  using Word = WordOf<Real>;
  using Value = Real;
  using Tables = Polynomials<Real>;

  Real mean;
  Real deviation;
  ScaledLog<Real, Tables::kRadiusLog.size()> squared_radius{Tables::kRadiusLog, -2};
  std::array<Real, Tables::kSine.size()> sine = Tables::kSine;
  std::array<Real, Tables::kCosine.size()> cosine = Tables::kCosine;

  RNGCHECK_HOST_DEVICE std::array<Value, 2> operator()(Word radius_word, Word angle_word) const {
    using Layout = FloatLayout<Real>;
    const Real length = moderate_sqrt(squared_radius(to_open_unit<Real>(radius_word)));
    const Real r = reinterpreted<Real>(reinterpreted<Word>(length) | (angle_word & Layout::kSign));
    const auto centred = static_cast<typename Layout::Signed>(2 * angle_word + Layout::kSign);
    const Real y = static_cast<Real>(centred) * (2 * Layout::kWordStep);
    const Real square = y * y;
    return {std::fma(-r * (y * horner(sine, square)), deviation, mean),
            std::fma(r * horner(cosine, square), deviation, mean)};
  }
};

template <class Real>
struct ExponentialTransform {
  using Word = WordOf<Real>;
  using Value = Real;

  FullLog<Real> log;
  Real reciprocal;

  RNGCHECK_HOST_DEVICE Value operator()(Word word) const {
    return log(to_open_unit<Real>(word)) * reciprocal;
  }
};

/// The quantile of a standard normal on an interval, from its masses.
struct IntervalQuantile {
  static constexpr double kCentralEnd = kQuantileEnds[1] * kQuantileEnds[1];

  double below;
  double inside;
  double above;
  /// From 0 to the interval's start.
  double from_centre;
  FullLog<double> minus_log{Polynomials<double>::kLog, -1};
  std::remove_const_t<decltype(kQuantileEnds)> ends = kQuantileEnds;
  std::remove_const_t<decltype(kQuantile)> pieces = kQuantile;

  RNGCHECK_HOST_DEVICE double operator()(double u) const {
    const double w = minus_log(4 * (std::fma(u, inside, below) * std::fma(1 - u, inside, above)));
    const double ratio = w < kCentralEnd ? horner(pieces[0], w - kCentralEnd / 2) : tail_ratio(w);
    return 2 * std::fma(u, inside, from_centre) * ratio;
  }

  RNGCHECK_HOST_DEVICE double tail_ratio(double w) const {
    const double root = std::sqrt(w);
    const int piece = 1 + (root >= ends[2] ? 1 : 0) + (root >= ends[3] ? 1 : 0);
    return horner(pieces[piece], root - (ends[piece] + ends[piece + 1]) / 2);
  }
};

template <class Real>
struct TruncatedTransform {
  using Word = WordOf<Real>;
  using Value = Real;

  double mean;
  double deviation;
  Clamp<Real> clamp;
  IntervalQuantile quantile;

  RNGCHECK_HOST_DEVICE Value operator()(Word word) const {
    return clamp(static_cast<Real>(std::fma(quantile(to_open_unit<Real>(word)), deviation, mean)));
  }
};

/// A threshold of 2^32 is a flag of its own, which keeps the comparison to 32 bits.
struct BernoulliTransform {
  using Word = uint32_t;
  using Value = uint8_t;

  uint32_t threshold;
  bool always;

  /// Saturates, and takes NaN as 0.
  template <class Real>
  RNGCHECK_HOST_DEVICE static BernoulliTransform of(Real p) {
    const bool certain = p >= 1;
    return {p > 0 && !certain ? static_cast<uint32_t>(p * Real{0x1p32}) : 0, certain};
  }

  RNGCHECK_HOST_DEVICE Value operator()(Word word) const { return word < threshold || always; }
};

template <class Integer, class Bits>
struct RandintTransform {
  using Word = Bits;
  using Value = Integer;

  uint64_t low;
  uint64_t range;

  RNGCHECK_HOST_DEVICE Value operator()(Word word) const {
    __uint128_t product = __uint128_t{static_cast<uint64_t>(word)} * range;
    if constexpr (sizeof(Word) == 16) product = (product >> 64) + (word >> 64) * range;
    return static_cast<Value>(low + static_cast<uint64_t>(product >> 64));
  }
};

template <class Transform>
inline constexpr int kWordsPerValue = sizeof(typename Transform::Word) / 4;

/// Makes two values, which is the least that every transform can.
template <class Transform>
RNGCHECK_HOST_DEVICE std::array<typename Transform::Value, 2> transform_pair(
    const Transform& transform, const uint32_t* words) {
  using Word = typename Transform::Word;
  Word first = 0;
  Word second = 0;
  for (int i = 0; i < kWordsPerValue<Transform>; ++i) {
    first |= Word{words[i]} << (32 * i);
    second |= Word{words[kWordsPerValue<Transform> + i]} << (32 * i);
  }
  if constexpr (std::is_invocable_v<Transform, Word, Word>) {
    return transform(first, second);
  } else {
    return {transform(first), transform(second)};
  }
}

/// Whether a 16-bit dtype takes the transform's values rounded down, rather than to nearest.
template <class Transform>
inline constexpr bool kRoundsDown = std::is_same_v<Transform, UniformTransform<float>> ||
                                    std::is_same_v<Transform, UnitTransform<float>>;

/// What dropout makes of one element.
template <class Real>
RNGCHECK_HOST_DEVICE Real kept_or_zero(bool kept, Real value, Real scale) {
  const Real scaled = kept ? value * scale : 0;
  return std::isnan(scaled) ? reinterpreted<Real>(~FloatLayout<Real>::kSign) : scaled;
}

}  // namespace rngcheck::detail
