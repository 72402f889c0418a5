#include <algorithm>

#include "contracts/calling/observer.hpp"
#include "contracts/checks/requirements.hpp"
#include "contracts/laws/registry.hpp"
#include "contracts/planning/trial_planner.hpp"
#include "contracts/statistics/tally.hpp"

namespace rngcheck::contracts {
namespace {

using Kind = Experiment::Kind;

constexpr int kResidues = 8;

Array residues_of(Array integers) {
  for (int64_t i = 0, size = integers.size(); i < size; ++i)
    integers.set_bits(i, integers.bits(i) % kResidues);
  return integers;
}

std::optional<Failure> check(Context& context, const Trial& trial) {
  constexpr int64_t kLeastValues = 200;
  Expected expectation = context.subject().expectation(trial);
  if (!expectation) throw NotCovered("no distribution is expected under that setting");
  const bool by_residue = trial.experiment.kind == Kind::residue_calls;
  if (by_residue) expectation = make_law("randint", {{"low", 0}, {"high", kResidues}});
  Observer observer(context.target, trial, Observer::Purpose::fit);
  const DType dtype = observer.rig.output_buffers()[trial.output]->tensor().dtype;
  if (by_residue && is_float(dtype)) throw NotCovered("floats do not hold every large integer");
  Tally tally(expectation, dtype, trial.experiment.kind == Kind::ranked_calls, trial.seed);
  // A seed for each call, so that an overlap between calls is for `disjoint` alone to find.
  std::mt19937_64 seeds(trial.seed);
  for (uint64_t left = calls_worth(observer.rig, trial.experiment.amount); left > 0; --left) {
    const Array& output = observer.draw(seeds());
    by_residue ? tally.add(residues_of(output)) : tally.add(output);
  }
  if (tally.total() < kLeastValues) throw NotCovered("there are too few values to judge");
  auto [misfit, picture] = tally.judge();
  if (misfit.p_value > context.alpha) return std::nullopt;
  return Failure{
      .seen = cat(by_residue ? cat("with values taken modulo ", kResidues, ": ") : "", misfit.text,
                  " (p <= ", rounded(std::max(misfit.p_value, 1e-300), 1), ')'),
      .cause =
          by_residue
              ? "the integer is made from a float, or from too few random bits"
              : "a wrong constant, threshold or transform, modulo bias, or too few random bits",
      .picture = std::move(picture)};
}

void plan_output(Context& context, TrialPlanner& planner, int output, std::vector<Trial>& trials) {
  const Expected expectation = context.subject().expectation(planner.plain(1, output));
  if (!expectation) return;
  const bool has_rows = expectation->varies_by_position();
  const auto add = [&](int64_t n, int64_t volume, int64_t most_calls, size_t setting = 0) {
    Trial trial = planner.plain(n, output);
    trial.setting = context.info().settings[setting];
    trial.offset = trials.size() % 2 == 0 ? 0 : planner.reachable(1024);
    const int64_t calls =
        std::clamp<int64_t>(volume / std::max<int64_t>(trial.size(), 1), 1, most_calls);
    trial.experiment = {Kind::calls, static_cast<uint64_t>(calls)};
    trials.push_back(trial);
    if (!has_rows) return;
    trial.experiment.kind = Kind::ranked_calls;
    trials.push_back(trial);
  };
  const int64_t base = planner.informative_size(output);
  for (const Setting& setting : context.info().settings) {
    Trial trial = planner.plain(base, output);
    trial.setting = setting;
    trial.experiment = {Kind::residue_calls, 8};
    const Expected law = context.subject().expectation(trial);
    if (law && law->is_wide_range_of_integers()) trials.push_back(trial);
  }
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
  add(16 * base, has_rows ? 4 * volume : volume, volume >> 13);
  for (const int64_t n : planner.large_sizes(4)) add(n, n, 1);
}

std::vector<Trial> plan(Context& context) {
  TrialPlanner planner(context);
  std::vector<Trial> trials;
  for (const Observed& observed : context.info().observed)
    plan_output(context, planner, observed.output, trials);
  drop_repeats(trials);
  return trials;
}

void require(Context& context) {
  require_random(context);
  for (const Observed& observed : context.info().observed) {
    if (context.subject().expectation(TrialPlanner(context).plain(1, observed.output))) return;
  }
  throw NotCovered(cat("no distribution is expected of it (", context.spelling.of("expect"), ')'));
}

}  // namespace

Contract distribution_contract() {
  return {.name = "distribution",
          .holds_when = "values fit the declared distribution, overall and lane by lane",
          .scope = Scope::sampled_backend,
          .experiments = {Kind::calls, Kind::ranked_calls, Kind::residue_calls},
          .require = require,
          .plan = plan,
          .check = check,
          .weight = 3};
}

}  // namespace rngcheck::contracts
