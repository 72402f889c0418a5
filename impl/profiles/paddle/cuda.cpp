// docs/profiles/paddle-cuda.md
#include "impl/profiles/common/launch_policy.hpp"
#include "impl/profiles/common/op_infos.hpp"
#include "impl/profiles/paddle/cuda_generator.hpp"
#include "impl/profiles/profiles.hpp"

namespace rngcheck::detail {
namespace {

Evidence published_if(bool published) {
  return published ? Evidence::published_values : Evidence::reading_only;
}

/// What uniform and normal share.
OpInfo grid_fill(OpInfo op) {
  op.defaults["seed"] = int64_t{0};
  op.edge_sizes = {kH100Threads + 1, 4 * kH100Threads, 4 * kH100Threads + 1, 8 * kH100Threads + 8};
  if (op.dtype == DType::f64) {
    op.defaults.emplace("rule", std::string("a"));
    op.flaws.push_back({"disjoint",
                        "Paddle reserves for four values a Philox block and f64 gets two, so past "
                        "two elements a thread the next call reads the same blocks again."});
  }
  return op;
}

OpInfo uniform(DType dtype) {
  OpInfo op = grid_fill(counter_uniform_op(dtype, published_if(size_of(dtype) > 2)));
  if (size_of(dtype) == 2) {
    op.flaws.push_back({"range", "Paddle rounds an f32 uniform to nearest, which can give high."});
  }
  return op;
}

/// `error` times `std`, and one spacing for the last rounding.
Tolerance in_deviations(double error, const Params& params) {
  return {error * real_param(params, "std"), 1};
}

OpInfo normal(DType dtype) {
  OpInfo op = grid_fill(counter_normal_op(dtype, published_if(size_of(dtype) > 2)));
  // An op's own seed takes Thrust's way through erfcinv, of which the reference has no model.
  op.tolerance = [error = dtype == DType::f64 ? 2e-14 : 1e-5](const Params& params) {
    return integer_param(params, "seed") == 0 ? Tolerance{} : in_deviations(error, params);
  };
  return op;
}

OpInfo truncated_normal(DType dtype) {
  OpInfo op =
      counter_op("truncated-normal", dtype,
                 {{"mean", 0.0}, {"std", 1.0}, {"low", -2.0}, {"high", 2.0}, {"seed", int64_t{0}}},
                 {{{"mean", 1.0}, {"std", 0.5}, {"low", 0.5}, {"high", 2.5}}},
                 published_if(dtype == DType::f32));
  // erfinvf is within 2 ulp, and below 4 where it is finite.
  op.tolerance = [](const Params& params) { return in_deviations(1e-6, params); };
  op.flaws = {
      {"disjoint",
       "A call starts at its size times the offset, so calls of different sizes overlap."},
      {"seeds",
       "Paddle seeds minstd with the low half of the seed, and one seed's stream is a multiple of "
       "another's."},
      {"width", "Paddle holds the position in minstd's stream in 32 bits, so it wraps at 2^32."}};
  return op;
}

OpInfo bernoulli(DType dtype) {
  return counter_bernoulli_op(dtype, published_if(size_of(dtype) > 2));
}

OpInfo dropout(DType dtype) {
  OpInfo op = counter_dropout_op(dtype, published_if(dtype != DType::bf16));
  op.defaults.insert({{"mode", "upscale_in_train"},
                      {"is_test", int64_t{0}},
                      {"fix_seed", int64_t{0}},
                      {"seed", int64_t{0}}});
  op.edge_sizes = {4 * kH100Threads, 4 * kH100Threads + 1, 8 * kH100Threads + 8};
  return op;
}

}  // namespace

Profile paddle_cuda_profile() {
  std::vector<OpInfo> ops;
  for (const auto declare : {uniform, normal, truncated_normal, bernoulli, dropout}) {
    if (declare == bernoulli) ops.push_back(bernoulli(DType::u8));
    for (const DType dtype : kFloatDTypes) ops.push_back(declare(dtype));
  }
  return {.name = "paddle-cuda",
          .summary = "PaddlePaddle 3.3 on a CUDA device",
          .ops = std::move(ops),
          .needs_geometry = true,
          .offset_multiple = 1,
          .factory = make_paddle_cuda_generator};
}

}  // namespace rngcheck::detail
