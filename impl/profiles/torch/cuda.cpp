// docs/profiles/torch-cuda.md
#include <algorithm>

#include "impl/profiles/common/launch_policy.hpp"
#include "impl/profiles/common/op_infos.hpp"
#include "impl/profiles/profiles.hpp"
#include "impl/profiles/torch/cuda_generator.hpp"

namespace rngcheck::detail {
namespace {

OpInfo uniform(DType dtype) { return counter_uniform_op(dtype, Evidence::real_run); }

OpInfo normal(DType dtype) { return counter_normal_op(dtype, Evidence::real_run); }

OpInfo exponential(DType dtype) {
  return counter_op("exponential", dtype, {{"rate", 1.0}}, {{{"rate", 1.5}}}, Evidence::real_run);
}

OpInfo randint(DType dtype) {
  const auto range = [](int64_t low, int64_t high) { return Params{{"low", low}, {"high", high}}; };
  OpInfo op = counter_op("randint", dtype, range(Randint{}.low, Randint{}.high), {range(-5, 1000)},
                         Evidence::real_run);
  if (dtype == DType::i64) op.examples.push_back(range(0, 1'000'000'000'000));
  return op;
}

OpInfo dropout(DType dtype) {
  OpInfo op = counter_dropout_op(dtype, Evidence::real_run);
  op.invariances.alignment = false;
  op.edge_sizes = {4 * kH100Threads - 2};
  op.flaws = {{"disjoint", size_of(dtype) == 2
                               ? "With vectors of 8, PyTorch reads two Philox blocks a step and "
                                 "may reserve one, so the next call reads the second again."
                               : "With vectors of 2 and more than two elements a thread, PyTorch "
                                 "reads twice the Philox blocks that it reserves."}};
  if (size_of(dtype) > 2) op.flaws.front().witness = "shape=4094 gpu=2x512";
  return op;
}

}  // namespace

Profile torch_cuda_profile() {
  std::vector<OpInfo> ops;
  for (const auto declare : {uniform, normal, exponential}) {
    for (const DType dtype : kFloatDTypes) ops.push_back(declare(dtype));
  }
  for (const DType dtype : {DType::u8, DType::f16, DType::bf16, DType::f32, DType::f64}) {
    ops.push_back(counter_bernoulli_op(dtype, Evidence::real_run));
  }
  for (const DType dtype : {DType::i32, DType::i64}) ops.push_back(randint(dtype));
  for (const DType dtype : kFloatDTypes) ops.push_back(dropout(dtype));
  for (OpInfo& op : ops) {
    op.invariances.strides = false;
    op.edge_sizes.insert(op.edge_sizes.end(), {kH100Threads + 1, 4 * kH100Threads,
                                               4 * kH100Threads + 1, 8 * kH100Threads + 8});
    std::ranges::sort(op.edge_sizes);
  }
  return {.name = "torch-cuda",
          .summary = "PyTorch 2.11 on a CUDA device",
          .ops = std::move(ops),
          .needs_geometry = true,
          .offset_multiple = 4,
          .factory = make_torch_cuda_generator};
}

}  // namespace rngcheck::detail
