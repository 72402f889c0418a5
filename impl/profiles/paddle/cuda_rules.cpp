#include "impl/profiles/paddle/cuda_rules.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <numbers>

#include "impl/profiles/common/counter_calls.hpp"
#include "impl/profiles/common/settings.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::detail {
namespace {

constexpr uint64_t kBernoulliIncrement = 12;

/// An op's own seed is an i32, which Paddle widens with its sign.
uint64_t op_seed(const Request& request) {
  const int64_t seed = integer_param(request.params, "seed");
  if (seed < INT32_MIN || seed > INT32_MAX) {
    refuse("an op's seed must be from -2^31 to 2^31 - 1, not ", seed);
  }
  return static_cast<uint64_t>(seed);
}

/// How many elements the increment of uniform and normal takes four words to make.
int reserved_lanes(const Request& request) {
  return request.dtype == DType::f64 && is_second_choice(request, "rule", "a", "b") ? 2 : 4;
}

template <class Real>
MinstdTruncatedNormal truncation(const Request& request) {
  const Interval bounds = interval_setting(request, DType::f32, DType::f64);
  const double deviation = real_param(request.params, "std");
  const double mean = nearest_in(DType::f32, real_param(request.params, "mean"));
  const double scale = nearest_in(DType::f32, deviation);
  if (scale <= 0) refuse("std must be above 0, not ", deviation);
  require_finite_output(request, std::abs(mean) + scale);
  const auto cdf = [&](double bound) {
    const Real x = (Real(bound) - Real(mean)) / Real(scale) / std::numbers::sqrt2_v<float>;
    // Paddle calls erff, whose last bit depends on the C library.
    const double erf = nearest_in(DType::f32, std::erf(nearest_in(DType::f32, x)));
    return Real((1 + erf) / 2);
  };
  const Real cdf_span = cdf(bounds.high) - cdf(bounds.low);
  if (cdf_span <= 0) {
    refuse("in f32 the normal has no mass from ", bounds.low, " to ", bounds.high,
           "; move the bounds apart or nearer to the mean");
  }
  return {mean, scale, bounds.low, bounds.high, cdf(bounds.low), cdf_span};
}

struct DropoutSettings {
  explicit DropoutSettings(const Request& request)
      : keep(1 - static_cast<float>(probability_setting(request))),
        downscales(is_second_choice(request, "mode", "upscale_in_train", "downscale_in_infer")),
        is_test(flag_setting(request, "is_test")),
        has_fixed_seed(flag_setting(request, "fix_seed")),
        seed(op_seed(request)) {}

  bool uses_generator() const { return !is_test && !has_fixed_seed && keep > 0; }

  float scale() const {
    if (is_test) return downscales ? keep : 1;
    return downscales || keep == 0 ? 1 : 1 / keep;
  }

  /// Inference keeps every element: no uniform reaches 2.
  GridDropout forward() const { return {is_test ? 2 : keep, {.scale = scale()}}; }
  Masking backward() const { return {.scale = scale(), .multiplies = downscales || keep > 0}; }

  float keep;
  bool downscales;
  bool is_test;
  bool has_fixed_seed;
  uint64_t seed;
};

template <class Transform>
PartWriter grid_writer(Grid grid, Transform transform) {
  return [=](int64_t first, const Operands& part, const Execution& execution) {
    write_grid(grid, transform, first, part, execution);
  };
}

uint64_t fill_advance(const Request& request, const LaunchPolicy& policy) {
  const uint64_t increment = policy.increment(request.n, reserved_lanes(request));
  return op_seed(request) == 0 ? increment : 0;
}

std::unique_ptr<Call> start_fill(const Request& request, const LaunchPolicy& policy,
                                 SeedAndOffset before, const GridTransform& from_generator,
                                 const IndexedTransform& from_op_seed) {
  const uint64_t own_seed = op_seed(request);
  if (own_seed != 0) return make_indexed_call(request, own_seed, from_op_seed, 0);
  return make_call(request, grid_writer({before.seed, before.offset, policy.threads(request.n)},
                                        from_generator));
}

std::unique_ptr<Call> start_uniform(const Request& request, const LaunchPolicy& policy,
                                    SeedAndOffset before) {
  const Interval range = interval_setting(request, DType::f32, working_type(request.dtype));
  return start_fill(request, policy, before, UniformFoldedAtOne{range.low, range.span},
                    MinstdUniform{range.low, range.span});
}

std::unique_ptr<Call> start_normal(const Request& request, const LaunchPolicy& policy,
                                   SeedAndOffset before) {
  const ScaledNormal normal = normal_setting(request, DType::f32);
  return start_fill(request, policy, before, normal, MinstdNormal{normal.mean, normal.std});
}

uint64_t truncated_normal_advance(const Request& request, const LaunchPolicy& /*policy*/) {
  return op_seed(request) == 0 ? std::min<uint64_t>(request.n, 1) : 0;
}

std::unique_ptr<Call> start_truncated_normal(const Request& request, const LaunchPolicy& /*policy*/,
                                             SeedAndOffset before) {
  const MinstdTruncatedNormal normal =
      request.dtype == DType::f64 ? truncation<double>(request) : truncation<float>(request);
  const uint64_t own_seed = op_seed(request);
  return own_seed == 0 ? make_indexed_call(request, before.seed, normal, before.offset * request.n)
                       : make_indexed_call(request, own_seed, normal, 0);
}

uint64_t bernoulli_advance(const Request& request, const LaunchPolicy& /*policy*/) {
  return request.n == 0 ? 0 : kBernoulliIncrement;
}

std::unique_ptr<Call> start_bernoulli(const Request& request, const LaunchPolicy& /*policy*/,
                                      SeedAndOffset before) {
  // Paddle reads p from a tensor of the output's dtype.
  const DType type = is_float(request.dtype) ? request.dtype : DType::f32;
  const GridTransform transform = UnitAtMost{nearest_in(type, probability_setting(request))};
  const int64_t threads = LaunchPolicy::thread_for_each((request.n + 3) / 4);
  return make_call(request, grid_writer({before.seed, before.offset, threads, 4}, transform));
}

uint64_t dropout_advance(const Request& request, const LaunchPolicy& policy) {
  return DropoutSettings(request).uses_generator() ? policy.increment(request.n, 4) : 0;
}

std::unique_ptr<Call> start_dropout(const Request& request, const LaunchPolicy& policy,
                                    SeedAndOffset before) {
  const DropoutSettings settings(request);
  if (settings.has_fixed_seed) before = {settings.seed, policy.increment(request.n, 4)};
  const Grid grid{before.seed, before.offset, policy.resident_threads(), 4};
  return make_dropout_call(request, grid_writer(grid, settings.forward()));
}

}  // namespace

PaddleRule paddle_uniform() { return {fill_advance, start_uniform}; }
PaddleRule paddle_normal() { return {fill_advance, start_normal}; }
PaddleRule paddle_truncated_normal() { return {truncated_normal_advance, start_truncated_normal}; }
PaddleRule paddle_bernoulli() { return {bernoulli_advance, start_bernoulli}; }
PaddleRule paddle_dropout() { return {dropout_advance, start_dropout}; }

Masking paddle_dropout_gradient(const Request& request) {
  return DropoutSettings(request).backward();
}

}  // namespace rngcheck::detail
