#include "impl/profiles/torch/cuda_ops.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "impl/base/float_environment.hpp"
#include "impl/profiles/common/launch_policy.hpp"
#include "impl/profiles/common/op_table.hpp"
#include "impl/profiles/common/settings.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::detail {
namespace {

TorchKernel uniform(const Request& request, TorchVersion /*version*/) {
  const Interval interval = interval_setting(request, request.dtype, request.dtype);
  return UniformFoldedAtHigh{interval.low, interval.span, interval.high};
}

TorchKernel normal(const Request& request, TorchVersion /*version*/) {
  return normal_setting(request, working_type(request.dtype));
}

TorchKernel exponential(const Request& request, TorchVersion version) {
  const DType working = working_type(request.dtype);
  const double rate = real_param(request.params, "rate");
  if (rate <= 0 || std::isinf(nearest_in(working, rate))) {
    refuse("rate must be above 0 and finite in ", working, ", not ", rate);
  }
  const double factor = nearest_in(working, -1 / nearest_in(working, rate));
  // The logarithm of the least uniform, 2^-54 or 2^-33.
  require_finite_output(request, factor * (working == DType::f64 ? -37.43 : -22.88));
  if (version == TorchVersion::v2_11 || working == DType::f64) return ScaledLogarithm{factor};
  return ScaledComplementLogarithm{-factor, request.dtype == DType::f16 ? 0x1p-24 : 0};
}

TorchKernel bernoulli(const Request& request, TorchVersion /*version*/) {
  return UnitBelow{nearest_in(working_type(request.dtype), probability_setting(request))};
}

TorchKernel randint(const Request& request, TorchVersion /*version*/) {
  return torch_randint(request);
}

void declare_randint(OpInfo& op) {
  if (op.dtype == DType::i64) op.examples.push_back({{"low", 0}, {"high", 1'000'000'000'000}});
}

TorchKernel dropout(const Request& request, TorchVersion /*version*/) {
  const DType working = working_type(request.dtype);
  const double keep = nearest_in(working, 1 - probability_setting(request));
  if (keep == 0) return GridDropout{.keep_below = 0};
  return GridDropout{keep, {.scale = nearest_in(working, 1 / keep), .multiplies = true}};
}

void declare_dropout(OpInfo& op) {
  op.invariances.alignment = false;
  op.edge_sizes.push_back(4 * kH100Threads - 2);
  std::ranges::sort(op.edge_sizes);
}

void declare_reused_masks(OpInfo& op) {
  op.flaws = {{"disjoint", size_of(op.dtype) == 2
                               ? "With vectors of 8, PyTorch reads two Philox blocks a step and "
                                 "may reserve one, so the next call reads the second again."
                               : "With vectors of 2 and more than two elements a thread, PyTorch "
                                 "reads twice the Philox blocks that it reserves."}};
  if (size_of(op.dtype) > 2) op.flaws.front().witness = "shape=4094 gpu=2x512";
}

TorchKernel permutation(const Request& request, TorchVersion /*version*/) {
  return torch_sort_keys(request.n);
}

void declare_permutation(OpInfo& op) {
  constexpr int64_t kLeastWithWideKeys = 30084;
  op.invariances.strides = true;
  op.edge_sizes = {kLeastWithWideKeys - 1, kLeastWithWideKeys, 2 * kH100Threads + 1};
  // A little further on a key has 64 bits, and PyTorch's mask for those is undefined.
  op.most_elements = int64_t{5} << 28;
}

using Rule = TorchKernel (*)(const Request&, TorchVersion);

const OpTable<Rule>& ops() {
  using enum DType;
  static const OpTable<Rule> table = {
      {uniform_op(), float_dtypes(), uniform},
      {normal_op(), float_dtypes(), normal},
      {exponential_op(), float_dtypes(), exponential},
      {bernoulli_op(), {u8, f16, bf16, f32, f64}, bernoulli},
      {randint_op(), {i32, i64}, randint, declare_randint},
      {dropout_op(), float_dtypes(), dropout, declare_dropout},
      {permutation_op(), {i32, i64}, permutation, declare_permutation},
  };
  return table;
}

}  // namespace

std::vector<OpInfo> torch_cuda_ops(TorchVersion version) {
  return declared_ops(ops(), [version](OpInfo& op) {
    if (version == TorchVersion::v2_16) {
      op.evidence = Evidence::reading_only;
    } else if (op.definition == &dropout_op()) {
      declare_reused_masks(op);
    }
    op.invariances.strides = false;
    op.edge_sizes = {kH100Threads + 1, 4 * kH100Threads, 4 * kH100Threads + 1,
                     8 * kH100Threads + 8};
  });
}

TorchKernel torch_kernel(const Request& request, TorchVersion version) {
  const DefaultFloatEnvironment environment;
  return rule_for(ops(), request)(request, version);
}

SortKeys torch_sort_keys(int64_t n) {
  // So many bits leave all keys distinct in nine calls of ten.
  const auto count = static_cast<double>(n);
  const auto bits = static_cast<int>(
      std::ceil(std::log2(count - (6 * count * count + 1) / (std::log(0.9) * 12))));
  // PyTorch starts the range at the least signed integer, which its signed order cancels.
  return {{.low = 0, .range = bits <= 32 ? UINT32_MAX : UINT64_MAX, .two_words = true}, bits};
}

Remainder torch_randint(const Request& request) {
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

Masking torch_dropout_gradient(const Request& request) {
  const DefaultFloatEnvironment environment;
  const double p = probability_setting(request);
  // Unlike the forward pass, this does not round 1 - p before it divides.
  return {.scale = p == 1 ? 0 : nearest_in(working_type(request.dtype), 1 / (1 - p)),
          .multiplies = true};
}

}  // namespace rngcheck::detail
