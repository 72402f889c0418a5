#include "impl/reference/paddle_cpu.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <optional>

#include "impl/reference/libstdcxx.hpp"
#include "impl/reference/ppnd16.hpp"

namespace rngcheck::reference::paddle_cpu {
namespace {

// `Real` is the working type. Parameters reach the kernels as f32, even for f64.

template <class Real>
Real between(Twister64& engine, Real low, Real high) {
  return canonical<Real>(engine) * (high - low) + low;
}

template <class Real>
SamplerPtr<Twister64> uniform_in(DType dtype, float low, float high) {
  return make_sampler<Twister64>(
      1, [=](Twister64& engine) { return cast_bits(dtype, between<Real>(engine, low, high)); });
}

template <class Real>
SamplerPtr<Twister64> normal_in(DType dtype, float mean, float deviation) {
  auto draw = [=, spare = std::optional<Real>()](Twister64& engine) mutable {
    std::optional<Real> z = std::exchange(spare, std::nullopt);
    if (!z) {
      const std::array<Real, 2> pair = polar_normals<Real>(engine);
      z = pair[0];
      spare = pair[1];
    }
    return cast_bits(dtype, *z * deviation + mean);
  };
  return make_sampler<Twister64>(kVaryingWords, draw);
}

template <class Real>
detail::PaddleTruncation truncation_in(TruncatedNormal law) {
  const Real mean = static_cast<float>(law.mean);
  const Real deviation = static_cast<float>(law.std);
  const Real low = static_cast<float>(law.low);
  const Real high = static_cast<float>(law.high);
  const auto chance_below = [&](Real bound) {
    const Real z = (bound - mean) / deviation;
    return static_cast<Real>((1 + std::erf(z / std::numbers::sqrt2)) / 2);
  };
  return {mean, deviation, low, high, chance_below(low), chance_below(high)};
}

template <class Real>
SamplerPtr<Twister64> truncated_normal_in(DType dtype, detail::PaddleTruncation cut) {
  const Real first = cut.first;
  const Real last = cut.last;
  return make_sampler<Twister64>(1, [=](Twister64& engine) {
    const Real chance = first + (last - first) * between<Real>(engine, 0x1p-126, 1);
    const double z = std::numbers::sqrt2 * ppnd16_erfinv<Real>(2 * chance - 1);
    return cast_bits(dtype, std::clamp<Real>(z * cut.std + cut.mean, cut.low, cut.high));
  });
}

template <class Real>
SamplerPtr<Twister64> bernoulli_in(DType dtype, Real p) {
  return make_sampler<Twister64>(1, [p, one = bits_of(dtype, 1)](Twister64& engine) {
    return canonical<Real>(engine) < p ? one : 0;
  });
}

double keep_chance(const DropoutRule& rule) { return cast_value(rule.dtype, 1 - rule.p); }

}  // namespace

Twister64 seeded_engine(uint64_t seed) {
  std::array<uint32_t, 2 * Twister64::kWords> halves{};
  std::seed_seq{static_cast<uint32_t>(seed)}.generate(halves.begin(), halves.end());
  Twister64::Words words;
  for (size_t i = 0; i < words.size(); ++i) {
    words[i] = halves[2 * i] | uint64_t{halves[2 * i + 1]} << 32;
  }
  return {words, words.size()};
}

SamplerPtr<Twister64> uniform(DType dtype, Uniform law) {
  return (dtype == DType::f64 ? uniform_in<double> : uniform_in<float>)(dtype, law.low, law.high);
}

SamplerPtr<Twister64> normal(DType dtype, Normal law) {
  return (dtype == DType::f64 ? normal_in<double> : normal_in<float>)(dtype, law.mean, law.std);
}

detail::PaddleTruncation truncation(DType dtype, TruncatedNormal law) {
  return dtype == DType::f64 ? truncation_in<double>(law) : truncation_in<float>(law);
}

SamplerPtr<Twister64> truncated_normal(DType dtype, detail::PaddleTruncation cut) {
  return dtype == DType::f64 ? truncated_normal_in<double>(dtype, cut)
                             : truncated_normal_in<float>(dtype, cut);
}

SamplerPtr<Twister64> bernoulli(DType dtype, Bernoulli law) {
  return dtype == DType::f64 ? bernoulli_in<double>(dtype, law.p)
                             : bernoulli_in<float>(dtype, law.p);
}

SamplerPtr<Twister64> DropoutRule::mask() const {
  if (!training || p == 1) {
    return make_sampler<Twister64>(0, [kept = !training](Twister64&) { return kept; });
  }
  return make_sampler<Twister64>(
      1, [dropped = p](Twister64& engine) { return canonical<float>(engine) >= dropped; });
}

// f64 has over twice the digits of f32, so working in it and casting rounds as f32 itself would.
uint64_t DropoutRule::forward(uint64_t input, bool kept) const {
  if (!kept) return 0;
  if (upscale != training) return input;
  const double x = value_of(dtype, input);
  return cast_bits(dtype, training ? x / keep_chance(*this) : x * keep_chance(*this));
}

uint64_t DropoutRule::backward(uint64_t gradient, bool kept) const {
  if (!training || (kept && p != 1)) return forward(gradient, true);
  // The mask is a factor here: a dropped element keeps its sign, and an infinity becomes NaN.
  return cast_bits(dtype, value_of(dtype, gradient) * 0);
}

}  // namespace rngcheck::reference::paddle_cpu
