#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <memory>
#include <numeric>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "impl/profiles/common/op_table.hpp"
#include "impl/profiles/common/reaches_high.hpp"
#include "impl/profiles/common/settings.hpp"
#include "impl/profiles/common/twister_call.hpp"
#include "impl/profiles/common/whole_call.hpp"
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
  Method strided_method;

 private:
  void make(int64_t first, const Operands& part, const Execution& execution) override {
    if (part.out.size() < size() || part.out.is_dense()) {
      return TwisterCall::make(first, part, execution);
    }
    if (strided_method.sampler) use(std::move(strided_method));
    TwisterCall::make(first, {.out = in_memory_order(part.out)}, execution);
  }
};

using Method = TorchCpuCall::Method;

/// What an op draws from.
struct Stream {
  TorchCpuState& state;
  /// Whether it has the changes of 2.12.
  bool is_corrected;
};

/// Queues `count` elements from index `first` of `out` on.
void launch(Twister32& engine, int64_t first, int64_t count,
            [[maybe_unused]] const TorchCpuTransform& transform, [[maybe_unused]] const Tensor& out,
            [[maybe_unused]] const Execution& execution) {
  if (count <= 0) return;
  [[maybe_unused]] const auto share = share_of(engine, first, count);
  if constexpr (kHasCuda) cuda::fill_torch_cpu(share, transform, out, execution);
}

/// A call whose every element has words of its own.
std::unique_ptr<Call> fill(Stream stream, const Request& request,
                           reference::SamplerPtr<Twister32> sampler,
                           const TorchCpuTransform& transform) {
  const auto kernel = [transform](Twister32& engine, int64_t /*first*/, const Operands& part,
                                  const Execution& execution) {
    launch(engine, 0, part.out.size(), transform, part.out, execution);
  };
  return std::make_unique<TorchCpuCall>(request.n, stream.state.engine,
                                        Method{std::move(sampler), kernel});
}

std::unique_ptr<Call> bits(Stream stream, const Request& request) {
  return fill(stream, request, reference::raw_words<Twister32>(), RawWords{});
}

std::unique_ptr<Call> uniform(Stream stream, const Request& request) {
  const DType drawn = stream.is_corrected ? working_type(request.dtype) : request.dtype;
  const Interval interval = interval_setting(request, drawn, drawn);
  const TorchUniform range{interval.low, interval.high, stream.is_corrected};
  return fill(stream, request, rules::uniform(request.dtype, range), range);
}

Method paired_normal(DType dtype, Normal law, std::optional<double>& spare) {
  return {rules::paired_normal(dtype, law, spare),
          [law, &spare](Twister32& engine, int64_t /*first*/, const Operands& part,
                        const Execution& execution) {
            const int64_t spares = spare ? 1 : 0;
            launch(engine, 0, spares,
                   TorchSpareNormal{std::fma(spare.value_or(0), law.std, law.mean)}, part.out,
                   execution);
            launch(engine, spares, part.out.size() - spares, TorchPairedNormal{law.mean, law.std},
                   part.out, execution);
          }};
}

/// The sampler moves the engine only as far as it has to, so this follows a copy of its own.
class GroupedNormalKernel {
 public:
  GroupedNormalKernel(const Twister32& engine, TorchGroupedNormal law, const Request& request)
      : engine_(engine),
        law_(law),
        n_(request.n),
        last_group_(rules::units_before_last_group(request.dtype, law, n_)),
        words_(request.dtype == DType::f64 ? 2 : 1) {}

  void operator()(Twister32& /*engine*/, int64_t first, const Operands& part,
                  const Execution& execution) {
    require_aligned_part(first);
    const int64_t end = first + part.out.size();
    const int64_t replaced = n_ % rules::kGroup == 0 ? n_ : n_ - rules::kGroup;
    if (first < replaced)
      launch(at_unit(first), 0, std::min(end, replaced) - first, law_, part.out, execution);
    if (end > replaced)
      launch(at_unit(last_group_), replaced - first, end - replaced, law_, part.out, execution);
  }

 private:
  Twister32& at_unit(int64_t unit) {
    engine_.discard((unit - std::exchange(unit_, unit)) * words_);
    return engine_;
  }

  Twister32 engine_;
  TorchGroupedNormal law_;
  int64_t n_;
  int64_t last_group_;
  int64_t words_;
  int64_t unit_ = 0;
};

std::unique_ptr<Call> normal(Stream stream, const Request& request) {
  const auto [mean, deviation] = normal_setting(request, DType::f64);
  Twister32& engine = stream.state.engine;
  Method paired = paired_normal(request.dtype, {mean, deviation}, stream.state.spare_normal);
  if (request.n < rules::kGroup)
    return std::make_unique<TorchCpuCall>(request.n, engine, std::move(paired));
  const TorchGroupedNormal law{mean, deviation, stream.is_corrected};
  auto grouped =
      std::make_unique<TorchCpuCall>(request.n, engine,
                                     Method{rules::grouped_normal(request.dtype, law, request.n),
                                            GroupedNormalKernel(engine, law, request)});
  grouped->strided_method = std::move(paired);
  return grouped;
}

void declare_normal(OpInfo& op) {
  declare_libm_normal(op, libm_error(DType::f64));
  // A second call of under 16 elements is drawn another way than the end of a long one.
  op.invariances.split_multiple = 0;
  op.edge_sizes = {rules::kGroup, 3 * rules::kGroup, 624};
}

std::unique_ptr<Call> randint(Stream stream, const Request& request) {
  const Remainder rule = torch_randint(request);
  return fill(stream, request, rules::randint(rule), rule);
}

void declare_randint(OpInfo& op) {
  op.examples.push_back({{"low", 0}, {"high", 3 << 28}});
  if (op.dtype == DType::i64) op.examples.push_back({{"low", 0}, {"high", 1'000'000'000'000}});
}

std::unique_ptr<Call> permutation(Stream stream, const Request& request) {
  auto call = make_whole_call(
      request, [start = stream.state.engine](const Tensor& out, const Execution& execution) {
        if (!out.device.is_cuda()) return rules::permute(start, out);
        Twister32 engine = start;
        launch(engine, 0, out.size(), TorchSwaps{}, out, execution);
      });
  stream.state.engine.discard(rules::permutation_words(request.n));
  return call;
}

void declare_permutation(OpInfo& op) {
  op.invariances.strides = true;
  op.invariances.split_multiple = 0;
  op.most_elements = longest_permutation(op.dtype);
}

/// The flaws that 2.12 corrected.
void declare_uncorrected(OpInfo& op) {
  if (op.definition == &uniform_op()) declare_reaches_high(op);
  if (op.definition != &normal_op() || size_of(op.dtype) > 2) return;
  op.flaws.push_back({"distribution",
                      "PyTorch makes half-precision normals from uniforms of 11 or 8 bits, "
                      "which cuts off the tails.",
                      "shape=65536 test=calls:128"});
}

using Rule = std::unique_ptr<Call> (*)(Stream, const Request&);

const OpTable<Rule>& ops() {
  static const OpTable<Rule> table = {
      {bits_op(), {DType::u32}, bits},
      {uniform_op(), float_dtypes(), uniform},
      {normal_op(), float_dtypes(), normal, declare_normal},
      {randint_op(), {DType::i32, DType::i64}, randint, declare_randint},
      {permutation_op(), {DType::i32, DType::i64}, permutation, declare_permutation},
  };
  return table;
}

class TorchCpuGenerator final : public ProfileGenerator {
 public:
  explicit TorchCpuGenerator(const Profile& profile)
      : ProfileGenerator(profile), is_corrected_(earlier_version(profile) != nullptr) {}

  std::vector<std::byte> save() const override { return state_.to_bytes(); }
  void restore(std::span<const std::byte> bytes) override {
    state_ = TorchCpuState::from_bytes(bytes);
  }

 private:
  void reseed(uint64_t seed, uint64_t /*subsequence*/) override { state_ = TorchCpuState(seed); }

  std::unique_ptr<Call> start(const Request& request) override {
    const DefaultFloatEnvironment environment;
    return rule_for(ops(), request)({state_, is_corrected_}, request);
  }

  bool is_corrected_;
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

Profile torch_cpu_profile(TorchVersion version) {
  std::vector<OpInfo> infos = declared_ops(ops(), declare_usual);
  for (OpInfo& op : infos) {
    if (version == TorchVersion::v2_11) {
      declare_uncorrected(op);
    } else if (op.definition == &uniform_op()) {
      op.examples.push_back(narrow_range(op.dtype));
    }
  }
  return {.name = torch_profile_name("torch-cpu", version),
          .summary = cat("PyTorch ", version, " on an x86 CPU with AVX2"),
          .ops = infos,
          .seeks_fast = false,
          .factory = make_generator};
}

}  // namespace rngcheck::detail
