#include "impl/profiles/torch/cuda_rules.hpp"

#include <cmath>

#include "impl/base/float_environment.hpp"
#include "impl/profiles/common/settings.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::detail {
namespace {

ScaledLogarithm exponential(const Request& request) {
  const DType working = working_type(request.dtype);
  const double rate = real_param(request.params, "rate");
  if (rate <= 0 || std::isinf(nearest_in(working, rate))) {
    refuse("rate must be above 0 and finite in ", working, ", not ", rate);
  }
  const double factor = nearest_in(working, -1 / nearest_in(working, rate));
  // The logarithm of the least uniform, 2^-54 or 2^-33.
  require_finite_output(request, factor * (working == DType::f64 ? -37.43 : -22.88));
  return {factor};
}

Remainder randint(const Request& request) {
  constexpr uint64_t kLeastTwoWordRange = uint64_t{1} << 28;
  const int64_t low = integer_param(request.params, "low");
  const int64_t high = integer_param(request.params, "high");
  if (low >= high)
    refuse("the range from ", low, " to ", high, " is empty; high must be above low");
  if (request.dtype == DType::i32 && (low < INT32_MIN || high - 1 > INT32_MAX)) {
    refuse("the range from ", low, " to ", high, " overflows i32; use i64");
  }
  const uint64_t range = static_cast<uint64_t>(high) - static_cast<uint64_t>(low);
  return {low, range, range >= kLeastTwoWordRange};
}

}  // namespace

GridTransform torch_transform(const Request& request) {
  const DefaultFloatEnvironment environment;
  const DType working = working_type(request.dtype);
  if (request.op == "uniform") {
    const Interval interval = interval_setting(request, request.dtype, request.dtype);
    return UniformFoldedAtHigh{interval.low, interval.span, interval.high};
  }
  if (request.op == "normal") return normal_setting(request, working);
  if (request.op == "exponential") return exponential(request);
  if (request.op == "bernoulli")
    return UnitBelow{nearest_in(working, probability_setting(request))};
  return randint(request);
}

GridDropout torch_dropout(const Request& request) {
  const DefaultFloatEnvironment environment;
  const DType working = working_type(request.dtype);
  const double keep = nearest_in(working, 1 - probability_setting(request));
  if (keep == 0) return {.keep_below = 0};
  return {keep, {.scale = nearest_in(working, 1 / keep), .multiplies = true}};
}

Masking torch_dropout_gradient(const Request& request) {
  const DefaultFloatEnvironment environment;
  const double p = probability_setting(request);
  // Unlike the forward pass, this does not round 1 - p before it divides.
  return {.scale = p == 1 ? 0 : nearest_in(working_type(request.dtype), 1 / (1 - p)),
          .multiplies = true};
}

}  // namespace rngcheck::detail
