#include <algorithm>

#include "contracts/pairings.hpp"
#include "contracts/sweep.hpp"

namespace rngcheck::contracts {
namespace {

std::optional<Failure> check(Context& context, const Trial& trial) {
  return check_pairing(context, trial, one_call(context.target, trial),
                       "threads share a counter (a block or loop index is left out), their ranges "
                       "overlap, or one word feeds two elements");
}

void explain(Context& context, const Trial& trial, Failure& failure) {
  failure.picture = correlation_picture(one_call(context.target, trial), trial.seed);
}

std::vector<Trial> plan(Context& context) {
  Sweep sweep(context);
  std::vector<Trial> trials;
  for (const Observed& observed : context.info().observed) {
    for (const int64_t n : sweep.dependence_sizes(observed.output)) {
      if (n < 2) continue;
      trials.push_back(sweep.plain(n, observed.output));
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
          .explain = explain,
          .weight = 6};
}

}  // namespace rngcheck::contracts
