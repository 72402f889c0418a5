#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "impl/profiles/common/op_infos.hpp"
#include "impl/profiles/common/reaches_high.hpp"
#include "impl/profiles/common/settings.hpp"
#include "impl/profiles/common/twister_call.hpp"
#include "impl/profiles/profiles.hpp"
#include "impl/profiles/torch/cpu_state.hpp"
#include "impl/profiles/torch/cuda_rules.hpp"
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
    if (request.op == "bits")
      return call(request, reference::raw_words<Twister32>(), kernel_for({}));
    if (request.op == "randint") {
      // The rule and its limits are those of the GPU.
      return call(request, rules::randint(std::get<Remainder>(torch_transform(request))));
    }
    if (request.op == "normal") return start_normal(request);
    const Interval range = interval_setting(request, request.dtype, request.dtype);
    const Uniform law{range.low, range.high};
    return call(request, rules::uniform(request.dtype, law), kernel_for(law));
  }

  std::unique_ptr<Call> start_normal(const Request& request) {
    const ScaledNormal setting = normal_setting(request, DType::f64);
    const Normal law{setting.mean, setting.std};
    auto paired = rules::paired_normal(request.dtype, law, state_.spare_normal);
    if (request.n < rules::kGroup) return call(request, std::move(paired));
    auto grouped = call(request, rules::grouped_normal(request.dtype, law, request.n));
    grouped->strided_sampler = std::move(paired);
    return grouped;
  }

  std::unique_ptr<TorchCpuCall> call(const Request& request,
                                     reference::SamplerPtr<Twister32> sampler,
                                     TorchCpuCall::Kernel kernel = {}) {
    return std::make_unique<TorchCpuCall>(request.n, state_.engine, std::move(sampler),
                                          std::move(kernel));
  }

  TorchCpuState state_{0};
};

std::unique_ptr<ProfileGenerator> make_generator(const Profile& profile, const GeneratorOptions&) {
  return std::make_unique<TorchCpuGenerator>(profile);
}

OpInfo on_twister(OpInfo op) {
  op.invariances.strides = false;
  op.invariances.split_multiple = 1;
  op.flaws = {{"seeds", "PyTorch seeds its CPU engine with the low 32 bits of the seed only."}};
  op.edge_sizes = {312, 624, 1248};
  return op;
}

OpInfo uniform_op(DType dtype) {
  OpInfo info = on_twister(counter_uniform_op(dtype, Evidence::real_run));
  declare_reaches_high(info);
  return info;
}

OpInfo normal_op(DType dtype) {
  OpInfo info = on_twister(reference_only(counter_normal_op(dtype, Evidence::real_run)));
  // A second call of under 16 elements is drawn another way than the end of a long one.
  info.invariances.split_multiple = 0;
  if (size_of(dtype) == 2) {
    info.flaws.push_back({"distribution",
                          "PyTorch makes half-precision normals from uniforms of 11 or 8 bits, "
                          "which cuts off the tails.",
                          "shape=65536 test=calls:128"});
  }
  info.edge_sizes = {rules::kGroup, 3 * rules::kGroup, 624};
  return info;
}

OpInfo randint_op(DType dtype) {
  const auto range = [](int64_t low, int64_t high) { return Params{{"low", low}, {"high", high}}; };
  OpInfo info = on_twister(
      reference_only(counter_op("randint", dtype, range(0, Randint{}.high),
                                {range(-5, 1000), range(0, 3 << 28)}, Evidence::real_run)));
  if (dtype == DType::i64) info.examples.push_back(range(0, 1'000'000'000'000));
  return info;
}

}  // namespace

Profile torch_cpu_profile() {
  Profile profile{.name = "torch-cpu",
                  .summary = "PyTorch 2.11 on an x86 CPU with AVX2",
                  .ops = {on_twister(counter_op("bits", DType::u32, {}, {}, Evidence::real_run))},
                  .seeks_fast = false,
                  .factory = make_generator};
  for (const auto make : {uniform_op, normal_op}) {
    for (const DType dtype : kFloatDTypes) profile.ops.push_back(make(dtype));
  }
  for (const DType dtype : {DType::i32, DType::i64}) profile.ops.push_back(randint_op(dtype));
  return profile;
}

}  // namespace rngcheck::detail
