#include "impl/profiles/common/op_infos.hpp"
#include "impl/profiles/common/reaches_high.hpp"
#include "impl/profiles/common/settings.hpp"
#include "impl/profiles/common/twister_call.hpp"
#include "impl/profiles/profiles.hpp"
#include "impl/reference/paddle_cpu.hpp"
#include "rngcheck/config.hpp"

namespace rngcheck::detail {
namespace {

namespace rules = reference::paddle_cpu;
using reference::Twister64;
using PaddleCall = TwisterCall<Twister64>;

constexpr uint16_t kFormatVersion = 1;
constexpr const char* kUpscale = "upscale_in_train";

rules::DropoutRule dropout_rule(const Request& request) {
  return {.dtype = request.dtype,
          .p = static_cast<float>(probability_setting(request)),
          .upscale = !is_second_choice(request, "mode", kUpscale, "downscale_in_infer"),
          .training = !flag_setting(request, "is_test")};
}

/// A bound may be infinite.
TruncatedNormal truncation(const Request& request) {
  const ScaledNormal normal = normal_setting(request, DType::f32);
  if (normal.std == 0)
    refuse("std must be above 0 in f32, not ", real_param(request.params, "std"));
  const double low = real_param(request.params, "low");
  const double high = real_param(request.params, "high");
  if (low >= high) refuse("high must be above low, but they are ", high, " and ", low);
  return {normal.mean, normal.std, low, high};
}

/// 0 if the op draws from the generator.
int64_t op_seed(const Request& request) {
  if (!request.params.contains("seed")) return 0;
  const int64_t seed = integer_param(request.params, "seed");
  if (seed < INT32_MIN || seed > INT32_MAX) refuse("an op's own seed must fit i32, not ", seed);
  return request.op != "dropout" || flag_setting(request, "fix_seed") ? seed : 0;
}

class DropoutCall final : public PaddleCall {
 public:
  DropoutCall(int64_t n, Twister64& engine, const rules::DropoutRule& rule)
      : PaddleCall(n, engine, rule.mask()), rule_(rule) {}

 private:
  void make(int64_t /*first*/, const Operands& part, const Execution& /*execution*/) override {
    if (!part.input || part.out.device.is_cuda()) refuse("dropout needs an input on the CPU");
    const int64_t count = part.out.size();
    for (int64_t i = 0; i < count; ++i) {
      const bool kept = next() != 0;
      reference::store_bits(part.out, i, rule_.forward(reference::load_bits(*part.input, i), kept));
      if (part.mask) reference::store_bits(*part.mask, i, kept ? 1 : 0);
    }
  }

  rules::DropoutRule rule_;
};

PaddleCall::Kernel kernel_for(Uniform law) {
  if constexpr (kHasCuda) {
    return [law](const auto& share, const Tensor& out, const Execution& execution) {
      cuda::fill_paddle_cpu(share, law.low, law.high, out, execution);
    };
  }
  return {};
}

std::unique_ptr<Call> start_on(Twister64& engine, const Request& request) {
  const DType dtype = request.dtype;
  const auto call = [&](reference::SamplerPtr<Twister64> sampler, PaddleCall::Kernel kernel = {}) {
    return std::make_unique<PaddleCall>(request.n, engine, std::move(sampler), std::move(kernel));
  };
  if (request.op == "bits") return call(reference::raw_words<Twister64>(), kernel_for({}));
  if (request.op == "uniform") {
    const Interval range = interval_setting(request, DType::f32, working_type(dtype));
    const Uniform law{range.low, range.high};
    return call(rules::uniform(dtype, law), kernel_for(law));
  }
  if (request.op == "normal") {
    const ScaledNormal normal = normal_setting(request, DType::f32);
    return call(rules::normal(dtype, {normal.mean, normal.std}));
  }
  if (request.op == "truncated-normal") {
    return call(rules::truncated_normal(dtype, truncation(request)));
  }
  if (request.op == "bernoulli")
    return call(rules::bernoulli(dtype, {probability_setting(request)}));
  return std::make_unique<DropoutCall>(request.n, engine, dropout_rule(request));
}

class PaddleCpuGenerator final : public ProfileGenerator {
 public:
  using ProfileGenerator::ProfileGenerator;

  std::vector<std::byte> save() const override {
    StateWriter writer;
    writer.header(profile().name, kFormatVersion);
    write_engine(writer, engine_);
    return writer.take();
  }

  void restore(std::span<const std::byte> bytes) override {
    StateReader reader(bytes, profile().name);
    reader.header(kFormatVersion);
    reader.expect_remaining(kSavedEngineBytes<Twister64>);
    engine_ = read_engine<Twister64>(reader);
  }

 private:
  void reseed(uint64_t seed, uint64_t /*subsequence*/) override {
    engine_ = rules::seeded_engine(seed);
  }

  std::unique_ptr<Call> start(const Request& request) override {
    const DefaultFloatEnvironment environment;
    const int64_t seed = op_seed(request);
    return start_on(seed == 0 ? engine_ : op_engine_.emplace(seed), request);
  }

  void run_backward(const Request& request, const Operands& operands,
                    const Execution& execution) const override {
    if (execution.backend != Backend::reference) {
      refuse("paddle-cpu has no ", *execution.backend, " back end for dropout; use reference");
    }
    const DefaultFloatEnvironment environment;
    const rules::DropoutRule rule = dropout_rule(request);
    for (int64_t i = 0; i < request.n; ++i) {
      const bool kept = reference::load_bits(*operands.mask, i) != 0;
      reference::store_bits(operands.out, i,
                            rule.backward(reference::load_bits(*operands.input, i), kept));
    }
  }

  Twister64 engine_ = rules::seeded_engine(0);
  /// The engine of a call that has a seed of its own; no part of the state.
  std::optional<Twister64> op_engine_;
};

std::unique_ptr<ProfileGenerator> make_generator(const Profile& profile, const GeneratorOptions&) {
  return std::make_unique<PaddleCpuGenerator>(profile);
}

constexpr Evidence kRun = Evidence::real_run;

OpInfo uniform_op(DType dtype) {
  OpInfo op = counter_uniform_op(dtype, kRun);
  // Between bounds of f32, an f64 rounds up to `high` too rarely to be seen.
  if (dtype != DType::f64) declare_reaches_high(op);
  return op;
}

OpInfo normal_op(DType dtype) { return reference_only(counter_normal_op(dtype, kRun)); }

OpInfo truncated_normal_op(DType dtype) {
  return reference_only(counter_op(
      "truncated-normal", dtype, {{"mean", 0.0}, {"std", 1.0}, {"low", -2.0}, {"high", 2.0}},
      {{{"mean", 1.0}, {"std", 0.5}, {"low", 0.25}, {"high", 3.0}}}, kRun));
}

OpInfo bernoulli_op(DType dtype) { return reference_only(counter_bernoulli_op(dtype, kRun)); }

OpInfo dropout_op(DType dtype) {
  OpInfo op = reference_only(counter_dropout_op(dtype, kRun));
  op.defaults.insert({{"mode", kUpscale}, {"is_test", 0}, {"fix_seed", 0}});
  return op;
}

}  // namespace

Profile paddle_cpu_profile() {
  Profile profile{.name = "paddle-cpu",
                  .summary = "PaddlePaddle 3.3.1 on a CPU, built with libstdc++",
                  .ops = {counter_op("bits", DType::u64, {}, {}, Evidence::published_values)},
                  .seeks_fast = false,
                  .factory = make_generator};
  const auto add = [&](OpInfo (*make)(DType), std::initializer_list<DType> dtypes) {
    for (const DType dtype : dtypes) profile.ops.push_back(make(dtype));
  };
  using enum DType;
  add(uniform_op, {f16, bf16, f32, f64});
  add(normal_op, {f16, bf16, f32, f64});
  add(truncated_normal_op, {bf16, f32, f64});
  add(bernoulli_op, {u8, f32, f64});
  add(dropout_op, {f16, bf16, f32, f64});
  for (OpInfo& op : profile.ops) {
    if (op.name != "bits" && op.name != "bernoulli") op.defaults["seed"] = 0;
    op.invariances.split_multiple = op.name == "normal" ? 2 : 1;
    op.flaws.push_back({"seeds", "Paddle's seed_seq keeps only the low 32 bits of the seed."});
    op.edge_sizes = {312, 624};
  }
  return profile;
}

}  // namespace rngcheck::detail
