#include "impl/profiles/paddle/cuda_generator.hpp"

#include <cmath>
#include <numbers>

#include "impl/base/float_environment.hpp"
#include "impl/profiles/common/counter_calls.hpp"
#include "impl/profiles/common/launch_policy.hpp"
#include "impl/profiles/common/offset_generator.hpp"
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
MinstdTruncatedNormal truncated_normal(const Request& request) {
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
std::unique_ptr<Call> make_grid_call(const Request& request, Grid grid, Transform transform) {
  return make_call(request, [=](int64_t first, const Operands& part, const Execution& execution) {
    write_grid(grid, transform, first, part, execution);
  });
}

class PaddleCudaGenerator final : public OffsetGenerator {
 public:
  PaddleCudaGenerator(const Profile& profile, const GpuGeometry& geometry)
      : OffsetGenerator(profile), policy_(geometry) {}

 private:
  uint64_t advance_of(const Request& request) const override {
    const DefaultFloatEnvironment environment;
    if (request.op == "bernoulli") return request.n == 0 ? 0 : kBernoulliIncrement;
    if (request.op == "dropout") {
      return DropoutSettings(request).uses_generator() ? policy_.increment(request.n, 4) : 0;
    }
    const uint64_t increment = request.op == "truncated-normal"
                                   ? std::min<uint64_t>(request.n, 1)
                                   : policy_.increment(request.n, reserved_lanes(request));
    return op_seed(request) == 0 ? increment : 0;
  }

  std::unique_ptr<Call> start(const Request& request) override {
    const DefaultFloatEnvironment environment;
    if (request.op == "uniform") {
      const Interval range = interval_setting(request, DType::f32, working_type(request.dtype));
      return start_fill(request, UniformFoldedAtOne{range.low, range.span},
                        MinstdUniform{range.low, range.span});
    }
    if (request.op == "normal") {
      const ScaledNormal normal = normal_setting(request, DType::f32);
      return start_fill(request, normal, MinstdNormal{normal.mean, normal.std});
    }
    if (request.op == "truncated-normal") return start_truncated_normal(request);
    return request.op == "bernoulli" ? start_bernoulli(request) : start_dropout(request);
  }

  void run_backward(const Request& request, const Operands& operands,
                    const Execution& execution) const override {
    const DefaultFloatEnvironment environment;
    write_masked(DropoutSettings(request).backward(), operands, execution);
  }

  Grid reserve_grid(const Request& request, int64_t threads, int turn) {
    const SeedAndOffset before = reserve(advance_of(request));
    return {before.seed, before.offset, threads, turn};
  }

  std::unique_ptr<Call> start_fill(const Request& request, const GridTransform& from_generator,
                                   const IndexedTransform& from_op_seed) {
    const Grid grid = reserve_grid(request, policy_.threads(request.n), 1);
    const uint64_t own_seed = op_seed(request);
    return own_seed == 0 ? make_grid_call(request, grid, from_generator)
                         : make_indexed_call(request, own_seed, from_op_seed, 0);
  }

  std::unique_ptr<Call> start_truncated_normal(const Request& request) {
    const MinstdTruncatedNormal normal = request.dtype == DType::f64
                                             ? truncated_normal<double>(request)
                                             : truncated_normal<float>(request);
    const SeedAndOffset before = reserve(advance_of(request));
    const uint64_t own_seed = op_seed(request);
    return own_seed == 0
               ? make_indexed_call(request, before.seed, normal, before.offset * request.n)
               : make_indexed_call(request, own_seed, normal, 0);
  }

  std::unique_ptr<Call> start_bernoulli(const Request& request) {
    // Paddle reads p from a tensor of the output's dtype.
    const DType type = is_float(request.dtype) ? request.dtype : DType::f32;
    const GridTransform transform = UnitAtMost{nearest_in(type, probability_setting(request))};
    const int64_t threads = LaunchPolicy::thread_for_each((request.n + 3) / 4);
    return make_grid_call(request, reserve_grid(request, threads, 4), transform);
  }

  std::unique_ptr<Call> start_dropout(const Request& request) {
    const DropoutSettings settings(request);
    Grid grid = reserve_grid(request, policy_.resident_threads(), 4);
    if (settings.has_fixed_seed) {
      grid.seed = settings.seed;
      grid.offset = policy_.increment(request.n, 4);
    }
    return make_grid_call(request, grid, settings.forward());
  }

  LaunchPolicy policy_;
};

}  // namespace

std::unique_ptr<ProfileGenerator> make_paddle_cuda_generator(const Profile& profile,
                                                             const GeneratorOptions& options) {
  return std::make_unique<PaddleCudaGenerator>(profile, *options.geometry);
}

}  // namespace rngcheck::detail
