#include <algorithm>
#include <cmath>
#include <numeric>

#include "contracts/checks/requirements.hpp"
#include "contracts/planning/trial_planner.hpp"
#include "contracts/statistics/support.hpp"
#include "contracts/support/mix.hpp"

namespace rngcheck::contracts {
namespace {

using Kind = Experiment::Kind;

bool is_checkable(const Expectation& expectation, const Rig& rig) {
  return !expectation.scales_its_input() || rig.inputs().empty() ||
         !first_not_between(rig.inputs().front(), 1, 1, "1");
}

using Indices = std::vector<int64_t>;

/// Hidden inputs may rightly make elements infinite, as a causal mask does; they are then so under
/// every seed.
Indices never_finite(Context& context, Trial trial, size_t output) {
  constexpr int kSeeds = 3;
  Indices indices;
  for (int round = 0; round < kSeeds; ++round) {
    trial.seed = mix(trial.seed);
    const Array other = evaluate(context.target, trial).outputs[output];
    indices.resize(round == 0 ? other.size() : indices.size());
    if (round == 0) std::iota(indices.begin(), indices.end(), 0);
    std::erase_if(indices, [&](int64_t i) { return std::isfinite(other.value(i)); });
  }
  if (!indices.empty()) context.notes.insert("but for elements that are finite under no seed");
  return indices;
}

/// `excused` is worked out when it is first needed.
std::optional<Outlier> first_drawn_not_finite(Context& context, const Trial& trial, size_t output,
                                              const Array& drawn, std::optional<Indices>& excused) {
  auto outlier = first_not_finite(drawn);
  if (!outlier || !context.info().hides_inputs) return outlier;
  if (!excused) excused = never_finite(context, trial, output);
  Array rest = drawn;
  for (const int64_t i : *excused) rest.set_bits(i, 0);
  return first_not_finite(rest);
}

std::optional<Failure> check(Context& context, const Trial& trial) {
  Rig rig(context.target, trial);
  std::vector<Expected> expectations;
  for (Trial each = trial; expectations.size() < rig.output_buffers().size();) {
    each.output = static_cast<int>(expectations.size());
    auto& expectation = expectations.emplace_back(context.subject().expectation(each));
    if (expectation && !is_checkable(*expectation, rig)) expectation.reset();
    if (expectation) context.notes.insert("against the expected support");
  }

  std::vector<std::optional<Indices>> excused(expectations.size());
  const auto state = rig.start();
  const uint64_t calls = calls_worth(rig, trial.experiment.amount);
  for (uint64_t call = 0; call < calls; ++call) {
    rig.run(*state);
    for (size_t i = 0; i < expectations.size(); ++i) {
      const Array& output = rig.output(i);
      const auto outlier = expectations[i]
                               ? expectations[i]->first_outside(output)
                               : first_drawn_not_finite(context, trial, i, output, excused[i]);
      if (!outlier) continue;
      return Failure{
          cat(call == 0 ? "" : cat("in call ", call + 1, " of a row, "),
              output.element_name(outlier->index), " is ",
              describe(output.dtype(), output.bits(outlier->index)), ", but must be ",
              outlier->allowed),
          "the largest word rounds up to an excluded end, a word of 0 reaches a logarithm, "
          "or a bound or scale is off",
          outlier->index};
    }
  }
  return std::nullopt;
}

std::vector<Trial> plan(Context& context) {
  TrialPlanner planner(context);
  std::vector<Trial> trials = planner.varied(planner.small_sizes() + planner.large_sizes(6));
  for (Trial& trial : trials) trial.inputs = Inputs::ones;
  const int64_t base = planner.informative_size(context.info().observed.front().output);
  const bool quick = context.effort == Effort::quick;
  for (const Setting& setting : context.info().settings) {
    // One element takes a kernel's tail path, and many its vector path.
    std::ranges::copy(planner.extreme(setting, quick ? Sizes{3} : Sizes{1, 3, base}),
                      std::back_inserter(trials));
    trials.push_back({.shape = context.info().shapes.near(8 * base),
                      .seed = planner.random(),
                      .setting = setting});
  }
  std::ranges::stable_sort(trials, {}, &Trial::size);

  if (quick) return trials;
  // A word rounds up to 1 once in 2^25, so 2^28 values miss it once in 3000 audits.
  const int batches = context.effort == Effort::thorough ? 512 : 32;
  for (int batch = 0; batch < batches; ++batch) {
    Trial trial = planner.plain(1 << 20);
    const int64_t calls = (int64_t{1} << 23) / std::max<int64_t>(trial.size(), 1);
    trial.experiment = {Kind::calls, static_cast<uint64_t>(std::clamp<int64_t>(calls, 1, 256))};
    trials.push_back(trial);
  }
  return trials;
}

void require(Context& context) {
  require_random(context);
  Trial trial = TrialPlanner(context).plain(1);
  for (const Operand& output : context.subject().signature(trial).outputs) {
    if (is_float(output.dtype) || context.subject().expectation(trial)) return;
    ++trial.output;
  }
  throw NotCovered("its outputs are integers, and no distribution is expected of them");
}

}  // namespace

Contract range_contract() {
  return {.name = "range",
          .holds_when = "values stay finite and in the support, also on the most extreme words",
          .scope = Scope::sampled_backend,
          .experiments = {Kind::calls},
          .require = require,
          .plan = plan,
          .check = check,
          .weight = 5};
}

}  // namespace rngcheck::contracts
