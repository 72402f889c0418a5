#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "contracts/checks/repetition.hpp"
#include "contracts/checks/requirements.hpp"
#include "contracts/checks/shared_state.hpp"
#include "contracts/planning/pairings.hpp"
#include "contracts/planning/trial_planner.hpp"
#include "contracts/support/stopwatch.hpp"

namespace rngcheck::contracts {
namespace {

using Kind = Experiment::Kind;

Shape later_shape(const Context& context, const Trial& trial) {
  if (trial.experiment.kind != Kind::next_of) return trial.shape;
  return context.info().shapes.near(static_cast<int64_t>(trial.experiment.amount));
}

bool is_with_neighbour(const Trial& trial) {
  return trial.experiment.kind == Kind::before_neighbour ||
         trial.experiment.kind == Kind::after_neighbour;
}

Pairing pairing_for(Context& context, const Trial& trial) {
  if (is_with_neighbour(trial)) {
    return beside_neighbour(context.target, trial, trial.experiment.kind == Kind::after_neighbour);
  }
  if (trial.experiment.kind != Kind::later) {
    return calls_in_a_row(context.target, trial, later_shape(context, trial));
  }
  const uint64_t calls = trial.experiment.amount;
  Pairing pairing = calls_in_a_row(context.target, trial, trial.shape,
                                   {.calls = std::max<uint64_t>(calls, 1) - 1});
  pairing.y_name = cat("the call ", calls, " later");
  return pairing;
}

std::optional<Failure> check(Context& context, const Trial& trial) {
  if (trial.experiment.kind == Kind::threads) return check_shared_state(context, trial);
  if (trial.experiment.kind == Kind::many_calls) return check_repeats_among_calls(context, trial);
  return check_pairing(context, trial, pairing_for(context, trial),
                       context.info().has_offset
                           ? "the kernel draws more than it reserves, or misplaces its offset"
                           : "the state is not moved on, or not written back, after a call");
}

/// The least advance, in steps of `granule` past the reserved one, that parts the two calls.
std::string needed_advance(Context& context, const Trial& trial, uint64_t granule) {
  constexpr double kSeconds = 8;
  const Stopwatch watch;
  const uint64_t reserved = context.subject().advance(trial);
  const auto overlaps = [&](uint64_t steps) {
    const Pairing pairing = calls_in_a_row(context.target, trial, later_shape(context, trial),
                                           {.skip = steps * granule});
    return check_pairing(context, trial, pairing, "").has_value();
  };
  // Far more than any sampler draws for an element.
  const uint64_t hopeless = (1024 * static_cast<uint64_t>(trial.size()) + (1 << 16)) / granule;
  uint64_t too_few = 0;
  uint64_t enough = 1;
  for (; overlaps(enough); enough *= 2) {
    too_few = enough;
    if (too_few > hopeless || watch.seconds() > kSeconds) {
      return cat("reserves ", reserved, ", and even an advance of ", reserved + too_few * granule,
                 " does not part the calls");
    }
  }
  while (enough - too_few > 1 && watch.seconds() < kSeconds) {
    const uint64_t middle = too_few + (enough - too_few) / 2;
    (overlaps(middle) ? too_few : enough) = middle;
  }
  return cat("reserves ", reserved, ", needs ", enough - too_few > 1 ? "at most " : "",
             reserved + enough * granule);
}

void elaborate(Context& context, const Trial& trial, Failure& failure) {
  if (trial.experiment.kind == Kind::many_calls || trial.experiment.kind == Kind::threads) return;
  failure.picture = correlation_picture(pairing_for(context, trial), trial.seed);
  if (!context.info().has_offset || trial.experiment.kind == Kind::later ||
      is_with_neighbour(trial))
    return;
  const uint64_t granule = offset_granule(context.target, trial.setting);
  failure.seen += cat(". The first call ",
                      granule == 0 ? "reserves 0" : needed_advance(context, trial, granule));
}

std::vector<Trial> plan(Context& context) {
  TrialPlanner planner(context);
  std::vector<Trial> trials;
  for (const int output : planner.random_outputs()) {
    const auto add = [&](int64_t n, Experiment experiment = {}) -> Trial& {
      trials.push_back(planner.plain(n, output));
      trials.back().experiment = experiment;
      return trials.back();
    };
    for (const int64_t n : planner.dependence_sizes(output)) add(n);
    const int64_t base = planner.informative_size(output);
    const auto times = [&](int64_t factor) { return planner.times_informative(factor, output); };
    for (const int64_t n : {int64_t{5}, base / 4 + 2, base, times(8) + 1}) {
      add(n).earlier = {3};
      add(n, {Kind::later, 2});
      add(n, {Kind::later, 4});
      for (const int64_t next :
           {int64_t{64}, std::min(3 * n, std::max(n, times(32))) + 1, times(16)}) {
        add(n, {Kind::next_of, static_cast<uint64_t>(next)});
      }
    }
    if (context.subject().neighbour() != nullptr) {
      for (const int64_t n : Sizes{8, base, base + 3, times(16)} + planner.large_sizes(12)) {
        add(n, {Kind::before_neighbour});
        add(n, {Kind::after_neighbour});
      }
    }
    add(std::max<int64_t>(base / 4, 1), {Kind::many_calls});
    for (const int64_t n :
         context.info().shares_state ? Sizes{64, base, base + 3, times(32)} : Sizes{})
      add(n, {Kind::threads});
    for (const int64_t n : planner.large_sizes(12)) {
      add(n, {Kind::next_of, static_cast<uint64_t>(n / 5)});
      add(n / 5, {Kind::next_of, static_cast<uint64_t>(n)});
    }
  }
  drop_repeats(trials);
  // A fault that two calls show is plainer to read from those.
  std::ranges::stable_sort(trials, {}, [](const Trial& trial) {
    return std::pair(trial.experiment.kind == Kind::many_calls, trial.size());
  });
  return trials;
}

}  // namespace

Contract disjoint_contract() {
  return {.name = "disjoint",
          .holds_when = "later calls reuse no random numbers of earlier ones",
          .scope = Scope::sampled_backend,
          .experiments = {Kind::later, Kind::next_of, Kind::before_neighbour, Kind::after_neighbour,
                          Kind::many_calls, Kind::threads},
          .needs = {{Kind::usual}, {Kind::later}, {Kind::threads}},
          .require = require_random,
          .plan = plan,
          .check = check,
          .elaborate = elaborate,
          .draws_pictures = true,
          .must_be_decided = true,
          .weight = 12};
}

}  // namespace rngcheck::contracts
