#include <algorithm>

#include "contracts/checks/requirements.hpp"
#include "contracts/planning/pairings.hpp"
#include "contracts/planning/trial_planner.hpp"

namespace rngcheck::contracts {
namespace {

std::optional<Failure> check(Context& context, const Trial& trial) {
  return check_pairing(context, trial, one_call(context.target, trial),
                       "threads share a counter (a block or loop index is left out), their ranges "
                       "overlap, or one word feeds two elements");
}

void elaborate(Context& context, const Trial& trial, Failure& failure) {
  failure.picture = correlation_picture(one_call(context.target, trial), trial.seed);
}

std::vector<Trial> plan(Context& context) {
  TrialPlanner planner(context);
  std::vector<Trial> trials;
  for (const Observed& observed : context.info().observed) {
    for (const int64_t n : planner.dependence_sizes(observed.output)) {
      if (n < 2) continue;
      trials.push_back(planner.plain(n, observed.output));
      if (trials.size() % 2 == 0) trials.back().earlier = {1024};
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
          .require = require_random,
          .plan = plan,
          .check = check,
          .elaborate = elaborate,
          .weight = 6};
}

}  // namespace rngcheck::contracts
