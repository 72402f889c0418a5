#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <memory>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "impl/profiles/common/op_table.hpp"
#include "impl/profiles/common/reaches_high.hpp"
#include "impl/profiles/common/settings.hpp"
#include "impl/profiles/common/twister_call.hpp"
#include "impl/profiles/profiles.hpp"
#include "impl/profiles/torch/cpu_state.hpp"
#include "impl/profiles/torch/cuda_ops.hpp"
#include "impl/reference/torch_cpu.hpp"
#include "rngcheck/config.hpp"

namespace rngcheck::detail {
namespace {

namespace rules = reference::torch_cpu;
using reference::Twister32;

/// The same elements with the widest stride outermost, which is the order that PyTorch visits.
Tensor in_memory_order(const Tensor& tensor) {
  std::vector<int> axes(tensor.rank);
  std::iota(axes.begin(), axes.end(), 0);
  std::ranges::sort(axes, std::greater(), [&](int axis) {
    return tensor.shape[axis] == 1 ? 0 : std::abs(tensor.strides[axis]);
  });
  Tensor sorted = tensor;
  for (int axis = 0; axis < tensor.rank; ++axis) {
    sorted.shape[axis] = tensor.shape[axes[axis]];
    sorted.strides[axis] = tensor.strides[axes[axis]];
  }
  return sorted;
}

class TorchCpuCall : public TwisterCall<Twister32> {
 public:
  using TwisterCall::TwisterCall;

  /// Takes over if the whole call goes to one output that is not contiguous.
  reference::SamplerPtr<Twister32> strided_sampler;

 private:
  void make(int64_t first, const Operands& part, const Execution& execution) override {
    if (part.out.size() < size() || part.out.is_dense()) {
      return TwisterCall::make(first, part, execution);
    }
    if (strided_sampler) use(std::move(strided_sampler));
    TwisterCall::make(first, {.out = in_memory_order(part.out)}, execution);
  }
};

TorchCpuCall::Kernel kernel_for(Uniform law) {
  if constexpr (kHasCuda) {
    return [law](const auto& share, const Tensor& out, const Execution& execution) {
      cuda::fill_torch_cpu(share, law.low, law.high, out, execution);
    };
  }
  return {};
}

std::unique_ptr<Call> bits(TorchCpuState& state, const Request& request) {
  return std::make_unique<TorchCpuCall>(request.n, state.engine, reference::raw_words<Twister32>(),
                                        kernel_for({}));
}

std::unique_ptr<Call> uniform(TorchCpuState& state, const Request& request) {
  const Interval range = interval_setting(request, request.dtype, request.dtype);
  const Uniform law{range.low, range.high};
  return std::make_unique<TorchCpuCall>(request.n, state.engine, rules::uniform(request.dtype, law),
                                        kernel_for(law));
}

std::unique_ptr<Call> normal(TorchCpuState& state, const Request& request) {
  const ScaledNormal setting = normal_setting(request, DType::f64);
  const Normal law{setting.mean, setting.std};
  auto paired = rules::paired_normal(request.dtype, law, state.spare_normal);
  if (request.n < rules::kGroup)
    return std::make_unique<TorchCpuCall>(request.n, state.engine, std::move(paired));
  auto grouped = std::make_unique<TorchCpuCall>(
      request.n, state.engine, rules::grouped_normal(request.dtype, law, request.n));
  grouped->strided_sampler = std::move(paired);
  return grouped;
}

void declare_normal(OpInfo& op) {
  declare_libm_normal(op);
  // A second call of under 16 elements is drawn another way than the end of a long one.
  op.invariances.split_multiple = 0;
  if (size_of(op.dtype) == 2) {
    op.flaws.push_back({"distribution",
                        "PyTorch makes half-precision normals from uniforms of 11 or 8 bits, "
                        "which cuts off the tails.",
                        "shape=65536 test=calls:128"});
  }
  op.edge_sizes = {rules::kGroup, 3 * rules::kGroup, 624};
}

std::unique_ptr<Call> randint(TorchCpuState& state, const Request& request) {
  return std::make_unique<TorchCpuCall>(request.n, state.engine,
                                        rules::randint(torch_randint(request)));
}

void declare_randint(OpInfo& op) {
  declare_reference_only(op);
  op.examples.push_back({{"low", 0}, {"high", 3 << 28}});
  if (op.dtype == DType::i64) op.examples.push_back({{"low", 0}, {"high", 1'000'000'000'000}});
}

using Rule = std::unique_ptr<Call> (*)(TorchCpuState&, const Request&);

const OpTable<Rule>& ops() {
  static const OpTable<Rule> table = {
      {bits_op(), {DType::u32}, bits},
      {uniform_op(), float_dtypes(), uniform, declare_reaches_high},
      {normal_op(), float_dtypes(), normal, declare_normal},
      {randint_op(), {DType::i32, DType::i64}, randint, declare_randint},
  };
  return table;
}

class TorchCpuGenerator final : public ProfileGenerator {
 public:
  using ProfileGenerator::ProfileGenerator;

  std::vector<std::byte> save() const override { return state_.to_bytes(); }
  void restore(std::span<const std::byte> bytes) override {
    state_ = TorchCpuState::from_bytes(bytes);
  }

 private:
  void reseed(uint64_t seed, uint64_t /*subsequence*/) override { state_ = TorchCpuState(seed); }

  std::unique_ptr<Call> start(const Request& request) override {
    const DefaultFloatEnvironment environment;
    return rule_for(ops(), request)(state_, request);
  }

  TorchCpuState state_{0};
};

std::unique_ptr<ProfileGenerator> make_generator(const Profile& profile, const GeneratorOptions&) {
  return std::make_unique<TorchCpuGenerator>(profile);
}

void declare_usual(OpInfo& op) {
  op.invariances.strides = false;
  op.invariances.split_multiple = 1;
  op.flaws = {{"seeds", "PyTorch seeds its CPU engine with the low 32 bits of the seed only."}};
  op.edge_sizes = {312, 624, 1248};
}

}  // namespace

Profile torch_cpu_profile() {
  return {.name = "torch-cpu",
          .summary = "PyTorch 2.11 on an x86 CPU with AVX2",
          .ops = declared_ops(ops(), declare_usual),
          .seeks_fast = false,
          .factory = make_generator};
}

}  // namespace rngcheck::detail
