#include "contracts/subjects/profile_subject.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "contracts/calling/guarded_buffer.hpp"
#include "contracts/laws/registry.hpp"
#include "contracts/laws/rounding.hpp"
#include "contracts/subjects/parts.hpp"
#include "contracts/support/mix.hpp"
#include "impl/profiles/op_definition.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::contracts {
namespace {

/// So small that every edge of a layout comes at a size that is quick to try.
constexpr GpuGeometry kSmallGpu = {2, 512};

class GeneratorState final : public State {
 public:
  explicit GeneratorState(std::unique_ptr<ProfileGenerator> made) : generator(std::move(made)) {}

  void seed(uint64_t seed, uint64_t subsequence) override { generator->seed(seed, subsequence); }
  uint64_t offset() const override { return generator->offset(); }
  void seek(uint64_t offset) override { generator->seek(offset); }
  Bytes save() const override { return generator->save(); }
  void restore(const Bytes& bytes) override { generator->restore(bytes); }
  bool move_to_device() override { return generator->move_to_device(Device::cuda()); }

  const std::unique_ptr<ProfileGenerator> generator;
};

SubjectInfo describe_op(const Profile& profile, const OpInfo& op) {
  SubjectInfo info{.name = cat(profile.name, ':', op.name, ':', op.dtype), .backends = op.backends};
  if (std::ranges::count(op.backends, Backend::cpu) > 0) info.sampled = Backend::cpu;
  const detail::OpDefinition& definition = detail::definition_of(op);
  info.shapes = {.axes = {{.least = 0, .most = op.most_elements}},
                 .any_rank = definition.validate_shape == nullptr};
  if (profile.needs_geometry) {
    info.settings.front().geometry = kSmallGpu;
    info.edge_setting.geometry = named_geometry("h100");
  }
  for (const Params& example : op.examples) {
    info.settings.push_back({example, info.settings.front().geometry});
  }
  info.edge_sizes = op.edge_sizes;
  info.has_offset = profile.offset_multiple != 0;
  info.seeking = info.has_offset && profile.seeks_fast ? Seeking::jumps : Seeking::steps;
  info.has_subsequences = profile.has_subsequences;
  info.capturable = profile.capturable;
  const bool fits_in_place = op.takes_input() && !definition.inputs.front().dtype;
  info.accepts = {true, true, true, fits_in_place};
  info.promises = op.invariances;
  info.promises.in_place &= fits_in_place;
  const auto& extras = definition.extra_outputs;
  if (const auto mask = std::ranges::find(extras, &Operands::mask, &detail::OpOperand::place);
      mask != extras.end())
    info.mask_output = 1 + static_cast<int>(mask - extras.begin());
  info.flaws = op.flaws;
  info.follows_libm = op.follows_libm;
  if (op.evidence == Evidence::reading_only) info.remark = "unconfirmed: modelled by reading only";
  return info;
}

class ProfileSubject final : public Subject {
 public:
  ProfileSubject(const Profile& profile, const OpInfo& op)
      : Subject(describe_op(profile, op)),
        profile_(profile),
        op_(op),
        definition_(detail::definition_of(op)) {}

  Signature signature(const Trial& trial) const override {
    if (trial.part) return {.outputs = {{"out", op_.dtype, {trial.part->count}}}};
    Signature signature{.outputs = {{"out", op_.dtype, trial.shape}}};
    const auto sized = [&](const detail::OpOperand& operand) {
      return Operand{operand.name, operand.dtype.value_or(op_.dtype),
                     operand.shape != nullptr
                         ? operand.shape(trial.shape, op_.complete(trial.setting.params))
                         : trial.shape};
    };
    std::ranges::transform(definition_.inputs, std::back_inserter(signature.inputs), sized);
    std::ranges::transform(definition_.extra_outputs, std::back_inserter(signature.outputs), sized);
    return signature;
  }

  void make_inputs(const Trial& trial, std::span<Array> inputs) const override {
    Subject::make_inputs(trial, inputs);
    if (!rounds()) return;
    Array& input = inputs.front();
    Array varied(input.operand);
    fill_for_rounding(varied, op_.dtype);
    // With edges, a quarter stay as they are and a quarter are any bits at all.
    for (int64_t i = 0; trial.inputs == Inputs::edges && i < input.size(); i += 2)
      varied.set_bits(i, i % 4 == 0 ? input.bits(i) : mix(i) >> 32);
    input = std::move(varied);
  }

  std::unique_ptr<State> make_state(const Setting& setting) const override {
    return std::make_unique<GeneratorState>(profile_.make_generator({setting.geometry}));
  }

  uint64_t advance(const Trial& trial) const override {
    return profile_.make_generator({trial.setting.geometry})->advance(request(trial));
  }

  void run(State& state, const Invocation& call) const override {
    if (call.trial.part) return run_part(generator_of(state), call);
    Operands operands{.out = call.outputs[0]};
    for (size_t i = 0; i < definition_.inputs.size(); ++i)
      operands.*definition_.inputs[i].place = call.inputs[i];
    for (size_t i = 0; i < definition_.extra_outputs.size(); ++i)
      operands.*definition_.extra_outputs[i].place = call.outputs[i + 1];
    generator_of(state).draw(request(call.trial), operands, call.execution());
  }

  void backward(State& state, const Invocation& forward, const Tensor& grad_output,
                const Tensor& grad_input) const override {
    generator_of(state).backward(request(forward.trial),
                                 {grad_input, grad_output, forward.outputs[*info.mask_output]},
                                 forward.execution());
  }

  Expected expectation(const Trial& trial) const override {
    // An example may switch to a mode that the op's law does not describe, such as inference.
    for (const auto& [name, value] : trial.setting.params) {
      if (!definition_.defaults.contains(name)) return nullptr;
    }
    if (rounds()) {
      Array input(signature(trial).inputs.front());
      make_inputs(trial, {&input, 1});
      return make_rounding(std::move(input));
    }
    const Params params = op_.complete(trial.setting.params);
    if (trial.output == 0)
      return definition_.law != nullptr ? make_law(definition_.law, params) : nullptr;
    const auto& extras = definition_.extra_outputs;
    if (trial.output > std::ssize(extras) || extras[trial.output - 1].law == nullptr)
      return nullptr;
    const detail::StatedLaw stated = extras[trial.output - 1].law(params);
    return make_law(stated.name, stated.params);
  }

  std::optional<Tolerance> tolerance(const Setting& setting) const override {
    if (!op_.tolerance) return std::nullopt;
    const Tolerance bound = op_.tolerance(op_.complete(setting.params));
    if (bound.absolute == 0 && bound.ulps == 0) return std::nullopt;
    return bound;
  }

 private:
  static ProfileGenerator& generator_of(State& state) {
    return *static_cast<GeneratorState&>(state).generator;
  }

  bool rounds() const { return definition_.law != nullptr && definition_.law == kRounding; }

  Request request(const Trial& trial) const {
    return {op_.name, op_.dtype, trial.size(), trial.setting.params};
  }

  void run_part(ProfileGenerator& generator, const Invocation& call) const {
    auto* next = static_cast<std::byte*>(call.outputs[0].data);
    stream_part(generator, request(call.trial), *call.trial.part, call.execution(),
                [&](std::span<const std::byte> bytes) {
                  copy_bytes(next, bytes.data(), bytes.size(), call.backend, call.stream);
                  next += bytes.size();
                });
  }

  const Profile& profile_;
  OpInfo op_;
  const detail::OpDefinition& definition_;
};

}  // namespace

std::shared_ptr<const Subject> make_profile_subject(const Profile& profile, const OpInfo& op) {
  return std::make_shared<ProfileSubject>(profile, op);
}

}  // namespace rngcheck::contracts
