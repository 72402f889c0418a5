// docs/profiles/paddle-cuda.md
#include <cstdint>
#include <memory>
#include <string>
#include "impl/base/float_environment.hpp"
#include "impl/profiles/common/counter_calls.hpp"
#include "impl/profiles/common/launch_policy.hpp"
#include "impl/profiles/common/op_table.hpp"
#include "impl/profiles/paddle/cuda_rules.hpp"
#include "impl/profiles/profiles.hpp"

namespace rngcheck::detail {
namespace {

Evidence published_if(bool published) {
  return published ? Evidence::published_values : Evidence::reading_only;
}

/// What uniform and normal share.
void declare_grid_fill(OpInfo& op) {
  op.evidence = published_if(size_of(op.dtype) > 2);
  op.defaults["seed"] = int64_t{0};
  op.edge_sizes = {kH100Threads + 1, 4 * kH100Threads, 4 * kH100Threads + 1, 8 * kH100Threads + 8};
  if (op.dtype == DType::f64) {
    op.defaults.emplace("rule", std::string("a"));
    op.flaws.push_back({"disjoint",
                        "Paddle reserves for four values a Philox block and f64 gets two, so past "
                        "two elements a thread the next call reads the same blocks again."});
  }
}

void declare_uniform(OpInfo& op) {
  declare_grid_fill(op);
  if (size_of(op.dtype) == 2) {
    op.flaws.push_back({"range", "Paddle rounds an f32 uniform to nearest, which can give high."});
  }
}

/// `error` times `std`, and one spacing for the last rounding.
Tolerance in_deviations(double error, const Params& params) {
  return {error * real_param(params, "std"), 1};
}

void declare_normal(OpInfo& op) {
  declare_grid_fill(op);
  // An op's own seed takes Thrust's way through erfcinv, of which the reference has no model.
  op.tolerance = [error = op.dtype == DType::f64 ? 2e-14 : 1e-5](const Params& params) {
    return integer_param(params, "seed") == 0 ? Tolerance{} : in_deviations(error, params);
  };
}

void declare_truncated_normal(OpInfo& op) {
  op.evidence = published_if(op.dtype == DType::f32);
  op.defaults["seed"] = int64_t{0};
  // erfinvf is within 2 ulp, and below 4 where it is finite.
  op.tolerance = [](const Params& params) { return in_deviations(1e-6, params); };
  op.flaws = {
      {"disjoint",
       "A call starts at its size times the offset, so calls of different sizes overlap."},
      {"seeds",
       "Paddle seeds minstd with the low half of the seed, and one seed's stream is a multiple of "
       "another's."},
      {"width", "Paddle holds the position in minstd's stream in 32 bits, so it wraps at 2^32."}};
}

void declare_bernoulli(OpInfo& op) { op.evidence = published_if(size_of(op.dtype) > 2); }

void declare_dropout(OpInfo& op) {
  op.evidence = published_if(op.dtype != DType::bf16);
  op.defaults.insert({{"mode", "upscale_in_train"},
                      {"is_test", int64_t{0}},
                      {"fix_seed", int64_t{0}},
                      {"seed", int64_t{0}}});
  op.edge_sizes = {4 * kH100Threads, 4 * kH100Threads + 1, 8 * kH100Threads + 8};
}

const OpTable<PaddleRule>& ops() {
  using enum DType;
  static const OpTable<PaddleRule> table = {
      {uniform_op(), float_dtypes(), paddle_uniform(), declare_uniform},
      {normal_op(), float_dtypes(), paddle_normal(), declare_normal},
      {truncated_normal_op(), float_dtypes(), paddle_truncated_normal(), declare_truncated_normal},
      {bernoulli_op(), {u8, f16, bf16, f32, f64}, paddle_bernoulli(), declare_bernoulli},
      {dropout_op(), float_dtypes(), paddle_dropout(), declare_dropout},
  };
  return table;
}

class PaddleCudaGenerator final : public OffsetGenerator {
 public:
  PaddleCudaGenerator(const Profile& profile, const GpuGeometry& geometry)
      : OffsetGenerator(profile), policy_(geometry) {}

 private:
  uint64_t advance_of(const Request& request) const override {
    const DefaultFloatEnvironment environment;
    return rule_for(ops(), request).advance(request, policy_);
  }

  std::unique_ptr<Call> start(const Request& request) override {
    const DefaultFloatEnvironment environment;
    auto call = rule_for(ops(), request).start(request, policy_, position());
    reserve(advance_of(request));
    return call;
  }

  void run_backward(const Request& request, const Operands& operands,
                    const Execution& execution) const override {
    const DefaultFloatEnvironment environment;
    write_masked(paddle_dropout_gradient(request), operands, execution);
  }

  LaunchPolicy policy_;
};

std::unique_ptr<ProfileGenerator> make_generator(const Profile& profile,
                                                 const GeneratorOptions& options) {
  return std::make_unique<PaddleCudaGenerator>(profile, *options.geometry);
}

}  // namespace

Profile paddle_cuda_profile() {
  return {.name = "paddle-cuda",
          .summary = "PaddlePaddle 3.3 on a CUDA device",
          .ops = declared_ops(ops()),
          .needs_geometry = true,
          .offset_multiple = 1,
          .factory = make_generator};
}

}  // namespace rngcheck::detail
