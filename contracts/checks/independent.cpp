#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "contracts/checks/repetition.hpp"
#include "contracts/checks/requirements.hpp"
#include "contracts/checks/shared_outputs.hpp"
#include "contracts/planning/pairings.hpp"
#include "contracts/planning/trial_planner.hpp"

namespace rngcheck::contracts {
namespace {

using Kind = Experiment::Kind;

std::optional<Failure> check(Context& context, const Trial& trial) {
  if (trial.experiment.kind == Kind::repeats) return check_repeats_within(context, trial);
  if (trial.experiment.kind == Kind::other_output) return check_other_output(context, trial);
  auto failure =
      check_pairing(context, trial, one_call(context.target, trial),
                    "threads share a counter (a block or loop index is left out), their ranges "
                    "overlap, or one word feeds two elements");
  if (failure && failure->link && failure->link->kind == Link::Kind::run) {
    failure->cause =
        "the places may change with the seed: rows or threads are seeded from too few bits, "
        "their ranges overlap after rejections, or a race or a retry uses a value twice";
  }
  return failure;
}

void elaborate(Context& context, const Trial& trial, Failure& failure) {
  if (trial.experiment.kind != Kind::usual) return;
  failure.picture = correlation_picture(one_call(context.target, trial), trial.seed);
}

std::vector<Trial> plan(Context& context) {
  TrialPlanner planner(context);
  const bool quick = context.effort == Effort::quick;
  const std::vector<int> outputs = planner.random_outputs();
  std::vector<Trial> trials;
  for (const int output : outputs) {
    const auto add = [&](int64_t n, Experiment experiment = {}) -> Trial& {
      trials.push_back(planner.plain(n, output));
      trials.back().experiment = experiment;
      return trials.back();
    };
    for (const int64_t n : planner.dependence_sizes(output)) {
      if (n < 2) continue;
      add(n);
      if (trials.size() % 2 == 0) trials.back().earlier = {1024};
    }
    for (const int64_t n : quick ? Sizes{1 << 14} : Sizes{1 << 14, 1 << 16, 1 << 18, 1 << 20})
      add(n, {Kind::repeats});
    if (context.effort == Effort::thorough) add(1 << 23, {Kind::repeats});
    for (const int other : outputs) {
      if (other <= output) continue;
      const int64_t base =
          std::max(planner.informative_size(output), planner.informative_size(other));
      // On ones, a result could not be told from its scaled mask.
      for (const int64_t n : quick ? Sizes{base, base + 3} : Sizes{base, base + 3, 1 << 18})
        add(n, {Kind::other_output, static_cast<uint64_t>(other)}).inputs = Inputs::plain;
    }
  }
  drop_repeats(trials);
  std::ranges::stable_sort(trials, {}, &Trial::size);
  return trials;
}

}  // namespace

Contract independent_contract() {
  return {.name = "independent",
          .holds_when = "no part of one call's output repeats or correlates with another",
          .scope = Scope::sampled_backend,
          .experiments = {Kind::repeats, Kind::other_output},
          .needs = {{Kind::usual}, {Kind::other_output}},
          .require = require_random,
          .plan = plan,
          .check = check,
          .elaborate = elaborate,
          .draws_pictures = true,
          .must_be_decided = true,
          .weight = 6};
}

}  // namespace rngcheck::contracts
