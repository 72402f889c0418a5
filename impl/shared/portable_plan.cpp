#include "impl/shared/portable_plan.hpp"
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>
#include <variant>

#include "impl/shared/normal_masses.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::detail {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kFarthestSigmas = 30;

void require_dtype(bool served, std::string_view op, DType dtype, std::string_view dtypes) {
  if (!served) refuse("portable has no ", op, " in ", dtype, "; use ", dtypes);
}

void require_float(std::string_view op, DType dtype) {
  require_dtype(is_float(dtype), op, dtype, "f16, bf16, f32 or f64");
}

BernoulliTransform plan_probability(double p) {
  if (!is_probability(p)) refuse("p must be from 0 to 1, not ", p);
  return BernoulliTransform::of(p);
}

double largest_finite(DType dtype) { return value_of(dtype, bits_of(dtype, kInfinity) - 1); }

/// The least finite value of the dtype that is `bound` or more; infinity if there is none.
double ceiling_in(DType dtype, double bound) {
  const double largest = largest_finite(dtype);
  if (bound > largest) return kInfinity;
  if (bound < -largest) return -largest;
  const double spacing = spacing_at(dtype, bound);
  return std::ceil(bound / spacing) * spacing;
}

/// Plans the laws of a float dtype whose working type is Real.
template <class Real>
class FloatPlanner {
 public:
  explicit FloatPlanner(DType dtype) : dtype_(dtype) {}

  FillPlan operator()(Uniform law) const {
    require_float("uniform", dtype_);
    const Real low = finite("low", law.low);
    const Real high = finite("high", law.high);
    const auto clamp = values_in(low, std::nextafter(high, -std::numeric_limits<Real>::infinity()));
    if (!clamp) {
      refuse("[", law.low, ", ", law.high, ") holds no ", dtype_,
             " value; raise high or lower low");
    }
    const double largest = largest_finite(dtype_);
    if (std::isinf(high - low) || low < -largest || high > largest + spacing_at(dtype_, largest)) {
      refuse_overflow("uniform on [", law.low, ", ", law.high, ")");
    }
    return UniformTransform<Real>{low, high - low, *clamp};
  }

  FillPlan operator()(Normal law) const {
    require_float("normal", dtype_);
    const NormalTransform<Real> transform{finite("mean", law.mean), deviation(law.std)};
    // The greatest radius, times a bound on what the sine and cosine reach by rounding.
    const Real reach = std::sqrt(transform.squared_radius(to_open_unit<Real>(0))) *
                       (1 + 2 * std::numeric_limits<Real>::epsilon());
    if (overflows(std::fma(reach, transform.deviation, std::abs(transform.mean)))) {
      refuse_overflow("a normal with mean ", law.mean, " and std ", law.std);
    }
    return transform;
  }

  FillPlan operator()(Exponential law) const {
    require_float("exponential", dtype_);
    if (!(law.rate > 0)) refuse("rate must be above 0, not ", law.rate);
    const Real rate = finite("rate", law.rate);
    // Moving a factor of 4 into the logarithm keeps the reciprocal of any rate a normal number.
    const Real factor = rate > 1 ? 0.25 : 1;
    const ExponentialTransform<Real> transform{{Polynomials<Real>::kLog, -factor},
                                               1 / (factor * rate)};
    if (overflows(transform(0))) refuse_overflow("an exponential with rate ", law.rate);
    return transform;
  }

  FillPlan operator()(TruncatedNormal law) const {
    require_float("truncated-normal", dtype_);
    const double mean = finite("mean", law.mean);
    const double sigma = deviation(law.std);
    const Real low = law.low;
    const Real high = law.high;
    const auto clamp = values_in(low, high);
    if (!clamp) {
      refuse("[", law.low, ", ", law.high, "] holds no ", dtype_,
             " value; raise high or lower low");
    }
    const double a = sigmas_to(low, mean, sigma, low <= mean ? -kInfinity : kInfinity);
    const double b = sigmas_to(high, mean, sigma, high >= mean ? kInfinity : -kInfinity);
    if (a > kFarthestSigmas || b < -kFarthestSigmas) {
      refuse("[", law.low, ", ", law.high, "] is wholly beyond 30 sigma of mean ", law.mean,
             " with std ", law.std, "; move a bound nearer or raise std");
    }
    TruncatedTransform<Real> transform{mean, sigma, {low, high}, interval_quantile(a, b)};
    if (overflows(transform(0)) || overflows(transform(~WordOf<Real>{0}))) {
      refuse_overflow("a normal with mean ", law.mean, " and std ", law.std, " on [", law.low, ", ",
                      law.high, "]");
    }
    transform.clamp = *clamp;
    return transform;
  }

 private:
  static Real finite(std::string_view name, double value) {
    const Real narrowed = value;
    if (!std::isfinite(narrowed)) {
      refuse(name, " must be finite in ", sizeof(Real) == 4 ? "f32" : "f64", ", not ", value);
    }
    return narrowed;
  }

  static Real deviation(double value) {
    if (value < 0) refuse("std must be 0 or more, not ", value);
    return finite("std", value);
  }

  static double sigmas_to(double bound, double mean, double sigma, double without_spread) {
    if (std::isfinite(bound) && std::isinf(bound - mean)) {
      refuse("the distance from mean ", mean, " to ", bound, " overflows; use an infinite bound");
    }
    return sigma == 0 ? without_spread : (bound - mean) / sigma;
  }

  /// The dtype's finite values in [low, high], if there are any.
  std::optional<Clamp<Real>> values_in(Real low, Real high) const {
    if (!(low <= high)) return std::nullopt;
    // Both sums turn -0 into +0.
    const Clamp<Real> clamp{static_cast<Real>(0.0 + ceiling_in(dtype_, low)),
                            static_cast<Real>(0.0 - ceiling_in(dtype_, -high))};
    return clamp.least <= clamp.most ? std::optional(clamp) : std::nullopt;
  }

  bool overflows(Real extreme) const {
    return !std::isfinite(value_of(dtype_, bits_of(dtype_, extreme)));
  }

  [[noreturn]] void refuse_overflow(const auto&... law) const {
    refuse(law..., " overflows ", dtype_, "; use a smaller scale or a wider dtype");
  }

  DType dtype_;
};

struct Planner {
  DType dtype;

  FillPlan operator()(const auto& law) const {
    return dtype == DType::f64 ? FloatPlanner<double>(dtype)(law) : FloatPlanner<float>(dtype)(law);
  }

  FillPlan operator()(Bits /*law*/) const {
    require_dtype(dtype == DType::u32, "bits", dtype, "u32");
    return BitsTransform{};
  }

  FillPlan operator()(Bernoulli law) const {
    require_dtype(dtype == DType::u8, "bernoulli", dtype, "u8");
    return plan_probability(law.p);
  }

  FillPlan operator()(Randint law) const {
    require_dtype(dtype == DType::i32 || dtype == DType::i64, "randint", dtype, "i32 or i64");
    if (law.low >= law.high) {
      refuse("[", law.low, ", ", law.high, ") holds no integer; raise high or lower low");
    }
    const auto low = static_cast<uint64_t>(law.low);
    const uint64_t range = static_cast<uint64_t>(law.high) - low;
    if (dtype == DType::i32) {
      if (law.low < INT32_MIN || law.high - 1 > INT32_MAX) {
        refuse("randint on [", law.low, ", ", law.high, ") overflows i32; use i64");
      }
      return RandintTransform<int32_t, uint64_t>{low, range};
    }
    if (range <= uint64_t{1} << 32) return RandintTransform<int64_t, uint64_t>{low, range};
    return RandintTransform<int64_t, __uint128_t>{low, range};
  }

  FillPlan operator()(Dropout /*law*/) const {
    refuse("dropout needs an input; call portable::dropout instead of fill");
  }
};

}  // namespace

FillPlan plan_fill(const Law& law, DType dtype) { return std::visit(Planner{dtype}, law); }

DropoutPlan plan_dropout(Dropout law, DType dtype) {
  require_float("dropout", dtype);
  return {plan_probability(law.p), 1 / (1 - law.p)};
}

}  // namespace rngcheck::detail
