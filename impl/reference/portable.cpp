#include "impl/reference/portable.hpp"
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <variant>

#include "impl/reference/elements.hpp"
#include "impl/reference/portable_maths.hpp"
#include "impl/reference/portable_words.hpp"
#include "rngcheck/error.hpp"

namespace rngcheck::reference {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// The greatest value of the dtype that is at most `value`.
double round_down(DType dtype, double value) {
  const uint64_t bits = bits_of(dtype, value);
  const double nearest = value_of(dtype, bits);
  return nearest <= value ? nearest : value_of(dtype, value < 0 ? bits + 1 : bits - 1);
}

/// The dtype's values in [low, high].
class Support {
 public:
  // Adding 0 turns -0 into +0.
  Support(DType dtype, double low, double high)
      : least_(-round_down(dtype, -low) + 0.0), most_(round_down(dtype, high) + 0.0) {}

  double clamp(double value) const { return value <= least_ ? least_ : std::min(value, most_); }

 private:
  double least_;
  double most_;
};

bool succeeds(uint64_t word, double p) {
  return static_cast<double>(word) < std::floor(p * 0x1p32);
}

/// A call for each law. Real is the working type.
template <class Real>
struct Fill {
  const Tensor& out;
  Words words;
  int64_t n = out.size();

  void operator()(Bits /*law*/) {
    for (int64_t i = 0; i < n; ++i) store_bits(out, i, words.next());
  }

  void operator()(Uniform law) {
    const Real low = law.low;
    const Real high = law.high;
    const Support support(out.dtype, low, std::nextafter(high, low));
    for (int64_t i = 0; i < n; ++i) {
      const Real value = std::fma(half_open_unit<Real>(next()), high - low, low);
      store(out, i, support.clamp(round_down(out.dtype, value)));
    }
  }

  void operator()(Normal law) {
    const Real mean = law.mean;
    const Real deviation = law.std;
    for (int64_t i = 0; i < n; i += 2) {
      const Real r = radius(open_unit<Real>(next()));
      const auto [cosine, sine] = direction<Real>(next());
      store(out, i, std::fma(r * cosine, deviation, mean));
      if (i + 1 < n) store(out, i + 1, std::fma(r * sine, deviation, mean));
    }
  }

  void operator()(Exponential law) {
    const Real rate = law.rate;
    // Keeps the reciprocal of a huge rate from being subnormal.
    const Real guard = rate > 1 ? 4 : 1;
    for (int64_t i = 0; i < n; ++i) {
      const Real ln = logarithm(open_unit<Real>(next()), detail::Polynomials<Real>::kLog);
      store(out, i, (-ln / guard) * (guard / rate));
    }
  }

  void operator()(TruncatedNormal law) {
    const double mean = static_cast<Real>(law.mean);
    const double deviation = static_cast<Real>(law.std);
    const double low = static_cast<Real>(law.low);
    const double high = static_cast<Real>(law.high);
    const Truncation standard =
        deviation == 0 ? Truncation(-kInfinity, kInfinity)
                       : Truncation((low - mean) / deviation, (high - mean) / deviation);
    const Support support(out.dtype, low, high);
    for (int64_t i = 0; i < n; ++i) {
      const Real value = std::fma(standard.quantile(open_unit<Real>(next())), deviation, mean);
      store(out, i, support.clamp(value));
    }
  }

  void operator()(Bernoulli law) {
    for (int64_t i = 0; i < n; ++i) store_bits(out, i, succeeds(words.next(), law.p) ? 1 : 0);
  }

  void operator()(Randint law) {
    const auto low = static_cast<uint64_t>(law.low);
    const uint64_t range = static_cast<uint64_t>(law.high) - low;
    const int count = range > uint64_t{1} << 32 ? 4 : 2;
    for (int64_t i = 0; i < n; ++i) {
      // Long multiplication of x by the range, of which only the last carry is kept.
      __uint128_t carry = 0;
      for (int word = 0; word < count; ++word) {
        carry = (carry + __uint128_t{words.next()} * range) >> 32;
      }
      store_bits(out, i, low + static_cast<uint64_t>(carry));
    }
  }

  void operator()(Dropout /*law*/) { throw Error("dropout needs an input"); }

  uint64_t next() { return words.next(kWidth<Real>); }
};

/// `store` gives every NaN the same bits.
void store_scaled(const Tensor& out, const Tensor& input, int64_t index, bool kept, Dropout law) {
  const double scale = 1 / (1 - law.p);
  const double value = load(input, index);
  const double scaled = out.dtype == DType::f64
                            ? value * scale
                            : static_cast<float>(value) * static_cast<float>(scale);
  store(out, index, kept ? scaled : 0);
}

/// Past the largest value, infinity stands where the next one would.
double round_outward_by_chance(DType dtype, double magnitude, uint64_t word) {
  const double largest = round_down(dtype, std::numeric_limits<double>::max());
  const double below = std::min(round_down(dtype, magnitude), largest);
  const double spacing = spacing_at(dtype, below);
  return succeeds(word, (magnitude - below) / spacing) ? below + spacing : below;
}

}  // namespace

void portable_fill(const Tensor& out, const Law& law, Position start) {
  if (out.dtype == DType::f64) {
    std::visit(Fill<double>{out, Words(start)}, law);
  } else {
    std::visit(Fill<float>{out, Words(start)}, law);
  }
}

void portable_bernoulli(const Tensor& out, const Tensor& p, Position start) {
  Words words(start);
  for (int64_t i = 0, n = out.size(); i < n; ++i) {
    store_bits(out, i, succeeds(words.next(), load(p, i)) ? 1 : 0);
  }
}

void portable_dropout(const Tensor& out, const std::optional<Tensor>& mask, const Tensor& input,
                      Dropout law, Position start) {
  Words words(start);
  for (int64_t i = 0, n = out.size(); i < n; ++i) {
    const bool kept = !succeeds(words.next(), law.p);
    store_scaled(out, input, i, kept, law);
    if (mask) store_bits(*mask, i, kept ? 1 : 0);
  }
}

void portable_dropout_backward(const Tensor& out, const Tensor& mask, const Tensor& gradient,
                               Dropout law) {
  for (int64_t i = 0, n = out.size(); i < n; ++i) {
    store_scaled(out, gradient, i, load_bits(mask, i) != 0, law);
  }
}

void portable_stochastic_round(const Tensor& out, const Tensor& input, Position start) {
  Words words(start);
  for (int64_t i = 0, n = out.size(); i < n; ++i) {
    const double value = load(input, i);
    const double rounded = round_outward_by_chance(out.dtype, std::abs(value), words.next());
    store(out, i, std::isfinite(value) ? std::copysign(rounded, value) : value);
  }
}

}  // namespace rngcheck::reference
