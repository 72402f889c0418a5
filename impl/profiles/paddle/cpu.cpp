#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <variant>
#include <vector>
#include "impl/profiles/common/op_table.hpp"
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
  return {{.p = static_cast<float>(probability_setting(request)),
           .upscale = !is_second_choice(request, "mode", kUpscale, "downscale_in_infer"),
           .training = !flag_setting(request, "is_test")},
          request.dtype};
}

/// What this host makes of infinity times 0.
uint64_t invalid_product(DType dtype) {
  const rules::DropoutRule rule{{.p = 1, .upscale = false, .training = true}, dtype};
  return rule.backward(bits_of(dtype, INFINITY), false);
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
  return !request.params.contains("fix_seed") || flag_setting(request, "fix_seed") ? seed : 0;
}

class DropoutCall final : public PaddleCall {
 public:
  DropoutCall(int64_t n, Twister64& engine, const rules::DropoutRule& rule)
      : PaddleCall(n, engine, {rule.mask(), kernel_of(rule)}), rule_(rule) {}

 private:
  static Kernel kernel_of(const rules::DropoutRule& rule) {
    return [rule](Twister64& engine, int64_t /*first*/, const Operands& part,
                  const Execution& execution) {
      const auto share = share_of(engine, 0, part.out.size());
      if constexpr (kHasCuda)
        cuda::paddle_cpu_dropout(share, rule, invalid_product(rule.dtype), part, execution);
    };
  }

  void make(int64_t first, const Operands& part, const Execution& execution) override {
    if (!part.input) refuse("each part of dropout needs its input");
    if (part.out.device.is_cuda()) return PaddleCall::make(first, part, execution);
    const int64_t count = part.out.size();
    for (int64_t i = 0; i < count; ++i) {
      const bool kept = next() != 0;
      reference::store_bits(part.out, i, rule_.forward(reference::load_bits(*part.input, i), kept));
      if (part.mask) reference::store_bits(*part.mask, i, kept ? 1 : 0);
    }
  }

  rules::DropoutRule rule_;
};

std::unique_ptr<Call> fill(Twister64& engine, const Request& request,
                           reference::SamplerPtr<Twister64> sampler,
                           const PaddleCpuTransform& transform) {
  const auto kernel = [transform](Twister64& at, int64_t first, const Operands& part,
                                  const Execution& execution) {
    if (std::holds_alternative<PaddleNormal>(transform)) require_aligned_part(first);
    const auto share = share_of(at, 0, part.out.size());
    if constexpr (kHasCuda) cuda::fill_paddle_cpu(share, transform, part.out, execution);
  };
  return std::make_unique<PaddleCall>(request.n, engine,
                                      PaddleCall::Method{std::move(sampler), kernel});
}

std::unique_ptr<Call> bits(Twister64& engine, const Request& request) {
  return fill(engine, request, reference::raw_words<Twister64>(), RawWords{});
}

void declare_bits(OpInfo& op) { op.evidence = Evidence::published_values; }

std::unique_ptr<Call> uniform(Twister64& engine, const Request& request) {
  const Interval range = interval_setting(request, DType::f32, working_type(request.dtype));
  return fill(engine, request, rules::uniform(request.dtype, {range.low, range.high}),
              PaddleUniform{static_cast<float>(range.low), static_cast<float>(range.high)});
}

void declare_uniform(OpInfo& op) {
  op.defaults["seed"] = 0;
  // Between bounds of f32, an f64 rounds up to `high` too rarely to be seen.
  if (op.dtype != DType::f64) declare_reaches_high(op);
}

std::unique_ptr<Call> normal(Twister64& engine, const Request& request) {
  const ScaledNormal setting = normal_setting(request, DType::f32);
  return fill(engine, request, rules::normal(request.dtype, {setting.mean, setting.std}),
              PaddleNormal{static_cast<float>(setting.mean), static_cast<float>(setting.std)});
}

void declare_normal(OpInfo& op) {
  declare_libm_normal(op, libm_error(working_type(op.dtype)));
  op.defaults["seed"] = 0;
  op.invariances.split_multiple = 2;
}

std::unique_ptr<Call> truncated_normal(Twister64& engine, const Request& request) {
  const PaddleTruncation cut = rules::truncation(request.dtype, truncation(request));
  return fill(engine, request, rules::truncated_normal(request.dtype, cut), cut);
}

void declare_truncated_normal(OpInfo& op) {
  declare_libm_normal(op, libm_error(working_type(op.dtype)));
  op.defaults["seed"] = 0;
  op.examples = {{{"mean", 1.0}, {"std", 0.5}, {"low", 0.25}, {"high", 3.0}}};
}

std::unique_ptr<Call> bernoulli(Twister64& engine, const Request& request) {
  const double p = probability_setting(request);
  return fill(engine, request, rules::bernoulli(request.dtype, {p}), UnitBelow{p});
}

std::unique_ptr<Call> dropout(Twister64& engine, const Request& request) {
  return std::make_unique<DropoutCall>(request.n, engine, dropout_rule(request));
}

void declare_dropout(OpInfo& op) {
  op.defaults.insert({{"mode", kUpscale}, {"is_test", 0}, {"fix_seed", 0}, {"seed", 0}});
}

using Rule = std::unique_ptr<Call> (*)(Twister64&, const Request&);

const OpTable<Rule>& ops() {
  using enum DType;
  static const OpTable<Rule> table = {
      {bits_op(), {u64}, bits, declare_bits},
      {uniform_op(), float_dtypes(), uniform, declare_uniform},
      {normal_op(), float_dtypes(), normal, declare_normal},
      {truncated_normal_op(), {bf16, f32, f64}, truncated_normal, declare_truncated_normal},
      {bernoulli_op(), {u8, f32, f64}, bernoulli},
      {dropout_op(), float_dtypes(), dropout, declare_dropout},
  };
  return table;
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
    return rule_for(ops(), request)(seed == 0 ? engine_ : op_engine_.emplace(seed), request);
  }

  void run_backward(const Request& request, const Operands& operands,
                    const Execution& execution) const override {
    const DefaultFloatEnvironment environment;
    const rules::DropoutRule rule = dropout_rule(request);
    if constexpr (kHasCuda) {
      if (execution.backend == Backend::cuda)
        return cuda::paddle_cpu_dropout_backward(rule, invalid_product(rule.dtype), operands,
                                                 execution);
    }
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

void declare_usual(OpInfo& op) {
  op.invariances.split_multiple = 1;
  op.flaws = {{"seeds", "Paddle's seed_seq keeps only the low 32 bits of the seed."}};
  op.edge_sizes = {312, 624};
}

}  // namespace

Profile paddle_cpu_profile() {
  return {.name = "paddle-cpu",
          .summary = "PaddlePaddle 3.3.1 on a CPU, built with libstdc++",
          .ops = declared_ops(ops(), declare_usual),
          .seeks_fast = false,
          .factory = make_generator};
}

}  // namespace rngcheck::detail
