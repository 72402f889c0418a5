#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "contracts/checks/requirements.hpp"
#include "contracts/checks/slopes.hpp"
#include "contracts/planning/trial_planner.hpp"
#include "contracts/support/mix.hpp"

namespace rngcheck::contracts {
namespace {

/// Runs the backward pass of the rig's last call on gradients that are nowhere zero.
Array gradient_of(Context& context, Rig& rig, uint64_t variety) {
  const Trial& trial = rig.trial();
  const Signature signature = context.subject().signature(trial);
  Array upstream(signature.outputs.front());
  for (int64_t i = 0, size = upstream.size(); i < size; ++i) {
    upstream.set_value(i, 0.5 + static_cast<double>(mix(mix(variety) + i) >> 11) * 0x1p-53);
  }
  const Shape& masked = signature.outputs[context.info().mask_output.value_or(0)].shape;
  Operand gradient = signature.inputs.empty() ? Operand{"input", upstream.dtype(), masked}
                                              : signature.inputs.front();
  gradient.name = cat("the gradient of ", gradient.name);
  GuardedBuffer grad_output(upstream.operand, trial.placement, context.target.backend,
                            rig.stream());
  GuardedBuffer grad_input(gradient, trial.placement, context.target.backend, rig.stream());
  grad_output.write(upstream);
  grad_input.fill(0x3C);  // A small normal number in every float dtype.
  const auto state = rig.start();
  rig.watch([&] {
    context.subject().backward(*state, rig.invocation(), grad_output.tensor(), grad_input.tensor());
  });
  return grad_input.read();
}

std::optional<Failure> check(Context& context, const Trial& given) {
  if (given.experiment.kind == Experiment::Kind::slope) return check_slopes(context, given);
  // A kept element's gradient may cancel to zero by chance, but not this many times.
  constexpr int kGradients = 6;
  if (!context.info().mask_output) throw DoesNotApply("it has no mask");
  Trial trial = given;
  trial.inputs = Inputs::plain;
  trial.placement.in_place = false;
  Rig rig(context.target, trial);
  rig.run(*rig.start());
  const Array mask = rig.output(*context.info().mask_output);

  const auto mismatch = [&](const Array& gradient, int64_t i, const char* fate) {
    require_repeatable(context, trial);
    return Failure{cat("the forward pass ", fate, ' ', mask.element_name(i), ", which is ",
                       describe(mask.dtype(), mask.bits(i)), ", but ", gradient.element_name(i),
                       " is ", describe(gradient.dtype(), gradient.bits(i))),
                   "the backward pass draws its mask with another layout or offset", i};
  };
  std::vector<bool> flowed(mask.size());
  for (int round = 1;; ++round) {
    const Array gradient = gradient_of(context, rig, round);
    std::optional<int64_t> blocked;
    for (int64_t i = 0, size = mask.size(); i < size; ++i) {
      const bool kept = mask.value(i) != 0;
      flowed[i] = flowed[i] || gradient.value(i) != 0;
      if (!kept && flowed[i]) return mismatch(gradient, i, "drops");
      if (kept && !flowed[i] && !blocked) blocked = i;
    }
    // With another path to the input, as in a residual block, any mask would pass.
    if (!blocked && std::ranges::count(flowed, false) == 0)
      throw TooLittleData("the mask has no zeros, so nothing is seen to be dropped");
    if (!blocked) return std::nullopt;
    if (round == kGradients) return mismatch(gradient, *blocked, "keeps");
  }
}

std::vector<Trial> plan(Context& context) {
  TrialPlanner planner(context);
  std::vector<Trial> trials;
  if (context.info().mask_output)
    trials = planner.varied(planner.small_sizes() + planner.large_sizes(6));
  for (Trial& trial : trials) planner.place(trial, context.info().accepts);
  if (!context.info().has_autograd) return trials;
  const bool is_quick = context.effort == Effort::quick;
  for (Trial& trial : planner.varied(is_quick ? Sizes{7, 64, 1027}
                                              : Sizes{1, 7, 13, 64, 256, 1027, 4096, 65537})) {
    trial.experiment.kind = Experiment::Kind::slope;
    trials.push_back(trial);
  }
  return trials;
}

void require(Context& context) {
  if (!context.info().mask_output && !context.info().has_autograd)
    throw DoesNotApply("it has no backward pass");
}

}  // namespace

Contract backward_contract() {
  return {.name = "backward",
          .holds_when = "the backward pass uses the forward pass's random numbers",
          .scope = Scope::every_backend,
          .experiments = {Experiment::Kind::slope},
          .require = require,
          .plan = plan,
          .check = check};
}

}  // namespace rngcheck::contracts
