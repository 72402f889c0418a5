#include <cstdint>
#include <optional>
#include <random>
#include <vector>
#include "contracts/checks/requirements.hpp"
#include "contracts/planning/trial_planner.hpp"
#include "contracts/statistics/sign_test.hpp"

namespace rngcheck::contracts {
namespace {

using Kind = Experiment::Kind;

std::optional<Failure> check_advance(Context& context, const Trial& trial) {
  if (context.info().state_is_ours)
    context.notes.insert("the offset is ours, moved on by what it reserves");
  Rig rig(context.target, trial);
  const auto state = rig.start();
  const uint64_t before = state->offset();
  const uint64_t declared = context.subject().advance(trial);
  rig.run(*state);
  const uint64_t moved = state->offset() - before;
  if (moved != declared) {
    return Failure{
        cat("the call declares an advance of ", declared, " but moves the offset by ", moved),
        "the reservation depends on something other than the shape, or is worked out twice"};
  }

  // Drawing up to an offset and seeking to it must come to the same.
  rig.run(*state);
  const std::vector<Array> drawn = rig.outputs();
  Trial sought = trial;
  sought.earlier.clear();
  sought.offset = before + moved;
  const auto difference = first_difference(drawn, evaluate(context.target, sought).outputs);
  if (!difference) return std::nullopt;
  require_repeatable(context, trial);
  return failure_from(
      *difference, cat("after seeking to offset ", sought.offset, " instead of drawing up to it"),
      "part of the state is not in the offset");
}

std::optional<Failure> check_moves_on(Context& context, const Trial& trial) {
  Rig rig(context.target, trial);
  std::mt19937_64 seeds(trial.seed);
  bool varies = false;
  const SignTest test = sign_test(context.alpha, [&] {
    const auto state = rig.start(seeds());
    rig.run(*state);
    const KeptOutputs first = rig.keep();
    const auto next_is_same = [&](State& advanced) {
      rig.run(advanced);
      return rig.difference_from(first) ? 0.0 : 1.0;
    };
    const double own_seed = next_is_same(*state);
    const auto other = rig.start(seeds());
    rig.run(*other);
    const double other_seed = next_is_same(*other);
    varies |= own_seed == 0 || other_seed == 0;
    // Two calls that differ settle it, so that counts as a loss.
    return own_seed == 0 ? -1 : 1 - other_seed;
  });
  if (!varies) {
    TrialPlanner(context).random_outputs();  // It does not apply to a constant law.
    throw TooLittleData("its output is the same under every state");
  }
  if (test.p_value > context.alpha) return std::nullopt;
  const Array& output = rig.output(0);
  const bool stands_still = context.info().has_offset && context.subject().advance(trial) == 0;
  return Failure{cat("the next call gives the same ", output.size(),
                     " elements again, under each of ", test.wins, " seeds whose outputs differ"),
                 stands_still ? "the call reserves nothing"
                              : "the kernel ignores its offset, or does not write its state back",
                 0};
}

std::vector<Trial> plan(Context& context) {
  TrialPlanner planner(context);
  std::vector<Trial> trials;
  if (context.info().has_offset) trials = planner.varied(planner.small_sizes());
  const int output = context.info().observed.front().output;
  const int64_t base = planner.informative_size(output);
  for (const int64_t n : {base, base + 3, planner.times_informative(16, output)}) {
    trials.push_back(planner.plain(n));
    trials.back().experiment.kind = Kind::moves_on;
  }
  return trials;
}

std::optional<Failure> check(Context& context, const Trial& trial) {
  const bool by_output = trial.experiment.kind == Kind::moves_on || !context.info().has_offset;
  return by_output ? check_moves_on(context, trial) : check_advance(context, trial);
}

}  // namespace

Contract offset_contract() {
  return {.name = "offset",
          .holds_when = "a call advances the state as it declares, and its output depends on that",
          .scope = Scope::every_backend,
          .experiments = {Kind::moves_on},
          .needs = {{Kind::moves_on}},
          .require = require_random,
          .plan = plan,
          .check = check};
}

}  // namespace rngcheck::contracts
