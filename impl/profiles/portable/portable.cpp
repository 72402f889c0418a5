#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <utility>
#include <variant>
#include <vector>

#include "impl/base/sampling_constants.hpp"
#include "impl/profiles/profiles.hpp"
#include "impl/profiles/standard_ops.hpp"
#include "rngcheck/portable.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::detail {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

const OpDefinition& stochastic_round_op() {
  static const OpDefinition op{
      .name = "stochastic-round",
      .law = "rounding",
      .inputs = {{.name = "input", .place = &Operands::input, .dtype = DType::f32}},
      .needs_data = "rngcheck.stochastic_round in Python, or portable::stochastic_round in C++"};
  return op;
}

/// One call of an operator.
struct Drawing {
  /// What the whole call adds to the offset.
  uint64_t words;
  /// How far past the call's start the part from element `first` on is drawn.
  std::function<uint64_t(int64_t first)> lead;
  std::function<void(int64_t first, const Operands&, portable::Source, const Execution&)> run;
};

Drawing from_law(const Law& law, const Request& request) {
  const auto words = [law, dtype = request.dtype](int64_t n) {
    return portable::words_used(law, dtype, n);
  };
  return {words(request.n), [words](int64_t first) { return first == 0 ? 0 : words(first); },
          [law](int64_t /*first*/, const Operands& part, portable::Source source,
                const Execution& execution) {
            const auto* const dropout = std::get_if<Dropout>(&law);
            if (dropout == nullptr || !part.input)
              return portable::fill(part.out, law, source, execution);
            portable::dropout(part.out, part.mask, *part.input, *dropout, source, execution);
          }};
}

Drawing rounding(const Request& request) {
  return {advanced({}, request.n).offset, [](int64_t first) { return first; },
          [](int64_t /*first*/, const Operands& part, portable::Source source,
             const Execution& execution) {
            if (!part.input) refuse("each part of stochastic-round needs its input");
            portable::stochastic_round(part.out, *part.input, source, execution);
          }};
}

Drawing shuffling(const Request& request) {
  return {portable::kPermutationWords, [](int64_t /*first*/) { return 0; },
          [n = request.n](int64_t first, const Operands& part, portable::Source source,
                          const Execution& execution) {
            portable::permutation_shard(part.out, {n, first}, source, execution);
          }};
}

/// Moves the generator only once the call is finished, so a refused part leaves it as it was.
class PortableCall final : public Call {
 public:
  PortableCall(GeneratorBase& generator, DeviceGenerator* on_device, Drawing drawing,
               const Request& request)
      : generator_(generator),
        on_device_(on_device),
        drawing_(std::move(drawing)),
        dtype_(request.dtype),
        n_(request.n) {
    if (on_device_ == nullptr) advanced(generator_.position(), drawing_.words);
  }

  void write(int64_t first, const Operands& part, const Execution& execution) override {
    validate_part(first, part.out);
    const Device device = part.out.device;
    if (on_device_ != nullptr && on_device_->device() == device && part.out.size() == n_) {
      drawing_.run(first, part, *on_device_, execution);
      moved_ = true;
      return;
    }
    if (device.is_cuda() && execution.stream != nullptr && cuda::is_capturing(execution.stream)) {
      refuse(
          "a captured call would replay the same numbers; call move_to_device first, and "
          "capture whole calls");
    }
    const Position start = generator_.position();
    advanced(start, drawing_.words);
    drawing_.run(first, part, advanced(start, drawing_.lead(first)), execution);
  }

  void finish() override {
    if (!moved_) generator_.skip(drawing_.words);
    moved_ = true;
  }

 private:
  void validate_part(int64_t first, const Tensor& out) const {
    if (out.dtype != dtype_) refuse("the output must be ", dtype_, ", not ", out.dtype);
    if (first < 0 || first % kPartMultiple != 0 || out.size() > n_ - first) {
      refuse("a part of ", out.size(), " elements from ", first, " must start at a multiple of ",
             kPartMultiple, " and end within the call's ", n_);
    }
  }

  GeneratorBase& generator_;
  DeviceGenerator* on_device_;
  Drawing drawing_;
  DType dtype_;
  int64_t n_;
  bool moved_ = false;
};

class PortableGenerator final : public ProfileGenerator {
 public:
  using ProfileGenerator::ProfileGenerator;

  uint64_t offset() const override { return state_->position().offset; }
  void seek(uint64_t offset) override { state_->seek(offset); }
  std::vector<std::byte> save() const override { return state_->save(); }
  void restore(std::span<const std::byte> bytes) override { state_->restore(bytes); }

  bool move_to_device(Device device) override {
    // Staying put keeps the graphs that were captured so far valid.
    if (device == state_->device()) return true;
    std::unique_ptr<GeneratorBase> moved = std::make_unique<Generator>();
    if (device.is_cuda()) moved = std::make_unique<DeviceGenerator>(device);
    moved->set_position(state_->position());
    state_ = std::move(moved);
    return true;
  }

 private:
  void reseed(uint64_t seed, uint64_t subsequence) override { state_->seed(seed, subsequence); }

  uint64_t advance_of(const Request& request) const override { return drawing_of(request).words; }

  std::unique_ptr<Call> start(const Request& request) override {
    return std::make_unique<PortableCall>(*state_, dynamic_cast<DeviceGenerator*>(state_.get()),
                                          drawing_of(request), request);
  }

  void run_backward(const Request& request, const Operands& operands,
                    const Execution& execution) const override {
    portable::dropout_backward(operands.out, *operands.mask, *operands.input,
                               std::get<Dropout>(law_of(request)), execution);
  }

  Drawing drawing_of(const Request& request) const {
    const OpDefinition* const op = profile().op(request.op, request.dtype).definition;
    if (op == &permutation_op()) return shuffling(request);
    return op == &stochastic_round_op() ? rounding(request) : from_law(law_of(request), request);
  }

  Law law_of(const Request& request) const {
    return profile().op(request.op, request.dtype).law(request.params);
  }

  std::unique_ptr<GeneratorBase> state_ = std::make_unique<Generator>();
};

OpInfo op(const OpDefinition& definition, DType dtype, std::vector<Params> examples) {
  OpInfo info{.name = definition.name,
              .dtype = dtype,
              .defaults = definition.defaults,
              .examples = std::move(examples),
              .backends = {Backend::reference, Backend::cpu, Backend::cuda},
              .definition = &definition};
  const bool two_words =
      &definition == &randint_op() || (dtype == DType::f64 && !info.takes_input());
  info.invariances = {.alignment = true,
                      .strides = true,
                      .launch = true,
                      .in_place = &definition == &dropout_op(),
                      .split_multiple = two_words ? 2 : 4};
  return info;
}

Params range(Param low, Param high) { return {{"low", std::move(low)}, {"high", std::move(high)}}; }

Params truncation(double mean, double deviation, double low, double high) {
  return {{"mean", mean}, {"std", deviation}, {"low", low}, {"high", high}};
}

std::vector<Params> probabilities() {
  return {{{"p", 0.0}}, {{"p", 0.001}}, {{"p", 0.9}}, {{"p", 1.0}}};
}

void add_float_ops(std::vector<OpInfo>& ops, DType dtype) {
  const double subnormal = value_of(dtype, 100);
  ops.push_back(op(uniform_op(), dtype,
                   {range(-3.0, 5.5), range(100.0, 117.0), range(-subnormal, 3 * subnormal)}));
  ops.push_back(op(normal_op(), dtype, {{{"std", 0.02}}, {{"mean", -3.5}, {"std", 7.0}}}));
  ops.push_back(op(exponential_op(), dtype, {{{"rate", 0.03}}, {{"rate", 7.0}}}));
  ops.push_back(op(truncated_normal_op(), dtype,
                   {truncation(1, 3, -0.5, 8), truncation(0, 1, 0, kInfinity),
                    truncation(0, 1, -kInfinity, -5), truncation(-25, 1, 0, 1)}));
  ops.push_back(op(dropout_op(), dtype, probabilities()));
}

void add_randint(std::vector<OpInfo>& ops, DType dtype, std::vector<Params> wide) {
  wide.push_back(range(int64_t{-3}, int64_t{4}));
  wide.push_back(range(int64_t{INT32_MIN}, int64_t{INT32_MAX} + 1));
  ops.push_back(op(randint_op(), dtype, std::move(wide)));
}

void add_permutation(std::vector<OpInfo>& ops, DType dtype) {
  OpInfo& info = ops.emplace_back(op(permutation_op(), dtype, {}));
  info.invariances.split_multiple = 0;
  info.edge_sizes = {kMostSwapped, kMostSwapped + 1, (1 << 18) + 1};
  info.most_elements = longest_permutation(dtype);
}

}  // namespace

Profile portable_profile() {
  Profile profile{.name = "portable",
                  .summary = "Philox4x32-10 with the same bits on every back end",
                  .has_subsequences = true,
                  .offset_multiple = kWordsPerBlock};
  profile.factory = [](const Profile& self,
                       const GeneratorOptions& /*options*/) -> std::unique_ptr<ProfileGenerator> {
    return std::make_unique<PortableGenerator>(self);
  };
  profile.ops.push_back(op(bits_op(), DType::u32, {}));
  for (const DType dtype : {DType::f16, DType::bf16, DType::f32, DType::f64}) {
    add_float_ops(profile.ops, dtype);
  }
  profile.ops.push_back(op(bernoulli_op(), DType::u8, probabilities()));
  add_randint(profile.ops, DType::i32, {});
  add_randint(profile.ops, DType::i64,
              {range(int64_t{0}, (int64_t{1} << 32) + 1), range(INT64_MIN, INT64_MAX)});
  for (const DType dtype : {DType::i32, DType::i64}) add_permutation(profile.ops, dtype);
  for (const DType dtype : {DType::f16, DType::bf16})
    profile.ops.push_back(op(stochastic_round_op(), dtype, {}));
  return profile;
}

}  // namespace rngcheck::detail
