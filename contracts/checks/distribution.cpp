#include <algorithm>

#include "contracts/observer.hpp"
#include "contracts/statistics/tally.hpp"
#include "contracts/sweep.hpp"

namespace rngcheck::contracts {
namespace {

std::optional<Failure> check(Context& context, const Trial& trial) {
  constexpr int64_t kLeastValues = 200;
  const std::optional<Expectation> expectation = context.subject().expectation(trial);
  if (!expectation) throw NotCovered("no distribution is expected under that setting");
  Observer observer(context.target, trial, Observer::Purpose::fit);
  const DType dtype = observer.rig.output_slots()[trial.output]->tensor().dtype;
  Tally tally(*expectation, dtype, trial.experiment.kind == "ranked-calls", trial.seed);
  // A seed for each call, so that an overlap between calls is for `disjoint` alone to find.
  std::mt19937_64 seeds(trial.seed);
  for (uint64_t left = calls_worth(observer.rig, trial.experiment.amount); left > 0; --left) {
    tally.add(observer.draw(seeds()));
  }
  if (tally.total() < kLeastValues) throw NotCovered("there are too few values to judge");
  auto [misfit, picture] = tally.judge();
  if (misfit.p_value > context.alpha) return std::nullopt;
  return Failure{
      .seen = cat(misfit.text, " (p <= ", rounded(std::max(misfit.p_value, 1e-300), 1), ')'),
      .cause = "a wrong constant, threshold or transform, modulo bias, or too few random bits",
      .picture = std::move(picture)};
}

void plan_output(Context& context, Sweep& sweep, int output, std::vector<Trial>& trials) {
  const std::optional<Expectation> expectation =
      context.subject().expectation(sweep.plain(1, output));
  if (!expectation) return;
  const bool is_categorical = std::holds_alternative<Categorical>(*expectation);
  const auto add = [&](int64_t n, int64_t volume, int64_t most_calls, size_t setting = 0) {
    Trial trial = sweep.plain(n, output);
    trial.setting = context.info().settings[setting];
    trial.offset = trials.size() % 2 == 0 ? 0 : sweep.reachable(1024);
    const int64_t calls =
        std::clamp<int64_t>(volume / std::max<int64_t>(trial.size(), 1), 1, most_calls);
    trial.experiment = {"calls", static_cast<uint64_t>(calls)};
    trials.push_back(trial);
    if (!is_categorical) return;
    trial.experiment.kind = "ranked-calls";
    trials.push_back(trial);
  };
  const int64_t base = sweep.informative_size(output);
  if (context.effort == Effort::quick) {
    add(7, 1 << 11, 256);
    for (size_t setting = 0; setting < context.info().settings.size(); ++setting)
      add(8 * base + 4, 1 << 15, 16, setting);
    return;
  }
  // Many short calls, to judge the elements that only a tail path makes.
  for (int64_t n = 9; n <= 16; ++n) add(n, 1 << 20, 600);
  for (size_t setting = 0; setting < context.info().settings.size(); ++setting)
    add(base + 3, 1 << 20, 256, setting);
  // Enough to see a probability that is off by 0.002 at z = 16.
  const int64_t volume = int64_t{1} << (24 + (context.effort == Effort::thorough ? 4 : 0) +
                                        std::min(context.round, 6));
  add(16 * base, is_categorical ? 4 * volume : volume, volume >> 13);
  for (const int64_t n : sweep.large_sizes(4)) add(n, n, 1);
}

std::vector<Trial> plan(Context& context) {
  Sweep sweep(context);
  std::vector<Trial> trials;
  for (const Observed& observed : context.info().observed)
    plan_output(context, sweep, observed.output, trials);
  drop_repeats(trials);
  return trials;
}

void require(Context& context) {
  require_random(context);
  for (const Observed& observed : context.info().observed) {
    if (context.subject().expectation(Sweep(context).plain(1, observed.output))) return;
  }
  throw NotCovered("no distribution is expected of it (--expect)");
}

}  // namespace

Contract distribution_contract() {
  return {.name = "distribution",
          .holds_when = "values fit the declared distribution, overall and lane by lane",
          .scope = Scope::sampled_backend,
          .require = require,
          .plan = plan,
          .check = check,
          .weight = 3};
}

}  // namespace rngcheck::contracts
