#include <algorithm>
#include <bit>

#include "contracts/calling/observer.hpp"
#include "contracts/checks/requirements.hpp"
#include "contracts/planning/pairings.hpp"
#include "contracts/planning/trial_planner.hpp"

namespace rngcheck::contracts {
namespace {

using Kind = Experiment::Kind;

/// Some common engines, XORWOW among them, start a word or two alike from related seeds.
constexpr int64_t kLeastRepeats = 16;
constexpr int64_t kManyElements = 64;

std::string mask_text(uint64_t mask) {
  return std::has_single_bit(mask) ? cat("bit ", std::countr_zero(mask))
                                   : cat("bits 0x", to_hex(mask, 8));
}

Pairing pairing_for(Context& context, const Trial& trial) {
  const Kind kind = trial.experiment.kind;
  const uint64_t amount = trial.experiment.amount;
  Trial second = trial;
  std::function<std::pair<uint64_t, uint64_t>(uint64_t)> seeds;
  std::string name;
  if (kind == Kind::subsequence) {
    second.subsequence ^= amount;
    name = cat("subsequence ", second.subsequence);
  } else if (kind == Kind::offset_for_seed) {
    // With the low bits clear, adding the amount and flipping its bits are the same.
    second.offset += amount;
    seeds = [amount](uint64_t seed) { return std::pair((seed << 32) + amount, seed << 32); };
    name = cat("the seed minus ", amount, " at an offset ", amount, " higher");
  } else if (kind == Kind::flip) {
    seeds = [amount](uint64_t seed) { return std::pair(seed, seed ^ amount); };
    name = cat("the seed with ", mask_text(amount), " flipped");
  } else {
    seeds = [step = std::max<uint64_t>(amount, 1)](uint64_t seed) {
      return std::pair(seed, seed + step);
    };
    name = cat("the seed plus ", std::max<uint64_t>(amount, 1));
  }
  Pairing pairing = separate_calls(context.target, trial, second, seeds);
  pairing.x_name = "the usual output";
  pairing.y_name = cat("the output for ", name);
  pairing.least_repeats = kLeastRepeats;
  return pairing;
}

const char* cause_of(const Experiment& experiment) {
  if (experiment.kind == Kind::subsequence)
    return "the subsequence is ignored, cut short or added to the offset";
  if (experiment.kind == Kind::offset_for_seed)
    return "the seed and the offset are combined into one number";
  if (experiment.kind == Kind::flip && experiment.amount >= 1ULL << 31) {
    return "the seed is cut or folded to 32 bits on its way to the engine";
  }
  return "a thread or element index is added to the seed, or the seed passes through a float";
}

/// A lower bound on the number of elements that break any pattern of that period.
int64_t count_changes(const Array& output, int64_t period = 1) {
  int64_t changes = 0;
  for (int64_t i = period, size = output.size(); i < size; ++i)
    changes += output.bits(i) != output.bits(i - period);
  return changes / 2;
}

/// Output that never changes gives the tests of dependence nothing to work on.
std::optional<Failure> check_seed_matters(Context& context, const Trial& trial) {
  constexpr int kSeeds = 40;
  Observer observer(context.target, trial);
  const auto state = observer.rig.start();
  const Array first = observer.run(*state);
  const bool moves_on = first_difference(first, observer.run(*state)).has_value();
  std::mt19937_64 seeds(trial.seed);
  for (int i = 0; i < kSeeds; ++i) {
    if (first_difference(first, observer.draw(seeds()))) return std::nullopt;
  }
  // With inputs, a fixed pattern may rightly come from them.
  const bool looks_random =
      count_changes(first) >= kManyElements &&
      (moves_on || (observer.rig.inputs().empty() && !context.info().hides_inputs));
  if (!looks_random) throw NotCovered("its output is the same under every state");
  return Failure{cat(kSeeds + 1, " seeds all give the same ", first.size(), " elements: ",
                     first.element_name(0), " is always ", describe(first.dtype(), first.bits(0))),
                 "the seed is ignored, or kept from an earlier call", 0};
}

/// A stuck engine gives one word for ever, of which a transform may make a few values in turn.
std::optional<Failure> check_not_stuck(Context& context, const Trial& trial) {
  constexpr int64_t kLongestPeriod = 8;
  Observer observer(context.target, trial);
  const uint64_t seed = trial.experiment.amount;
  const Array output = observer.draw(seed);
  int64_t period = 1;
  while (count_changes(output, period) > 0) {
    if (++period > kLongestPeriod) return std::nullopt;
  }
  if (count_changes(observer.draw(trial.seed), period) < kManyElements) {
    throw NotCovered("the output varies too little at that size");
  }
  const int64_t last = output.size() - 1;
  return Failure{cat("seed ", seed, " gives ",
                     period == 1 ? "a constant" : cat("the same ", period, " values over and over"),
                     ", where other seeds do not: ", output.element_name(last), " is ",
                     describe(output.dtype(), output.bits(last))),
                 "the seed gives the engine a state that is a fixed point, such as all zeros",
                 last};
}

std::optional<Failure> check(Context& context, const Trial& trial) {
  if (trial.experiment.kind == Kind::matters) return check_seed_matters(context, trial);
  if (trial.experiment.kind == Kind::not_stuck) return check_not_stuck(context, trial);
  return check_pairing(context, trial, pairing_for(context, trial), cause_of(trial.experiment));
}

void elaborate(Context& context, const Trial& trial, Failure& failure) {
  if (trial.experiment.kind == Kind::matters || trial.experiment.kind == Kind::not_stuck) return;
  failure.picture = correlation_picture(pairing_for(context, trial), trial.seed);
}

void plan_output(Context& context, TrialPlanner& planner, int output, std::vector<Trial>& trials) {
  const auto add = [&](int64_t n, Kind kind, uint64_t amount) {
    trials.push_back(planner.plain(n, output));
    trials.back().experiment = {kind, amount};
  };
  const int64_t base = planner.informative_size(output);
  add(base, Kind::matters, 0);
  for (const uint64_t seed : {uint64_t{0}, uint64_t{1}, UINT64_MAX})
    add(base, Kind::not_stuck, seed);
  const int seed_bits = context.info().seed_bits;
  if (seed_bits < 64)
    context.notes.insert(cat("only the low ", seed_bits, " bits of a seed count"));
  for (int bit = 0; bit < seed_bits; ++bit) {
    add(base, Kind::flip, uint64_t{1} << bit);
    if (context.info().has_subsequences && (bit % 8 == 0 || bit % 32 == 31)) {
      add(base, Kind::subsequence, uint64_t{1} << bit);
    }
  }
  for (const uint64_t step : {1, 2, 3, 4, 7, 42, 256}) add(base, Kind::plus, step);
  if (const uint64_t offset = planner.reachable(1024); offset != 0 && seed_bits == 64)
    add(base, Kind::offset_for_seed, offset);
  if (context.effort == Effort::thorough) add(base, Kind::flip, (uint64_t{1} << 32) + 1);
  // Each size class may have a code path, and so a way to lose the seed, of its own.
  const Sizes tails = {40, base + 1, base + 2, base + 4};
  for (const int64_t n : tails + Sizes{32 * base} + planner.large_sizes(12)) {
    add(n, Kind::plus, 1);
    add(n, Kind::flip, uint64_t{1} << std::min(32, seed_bits - 1));
  }
}

std::vector<Trial> plan(Context& context) {
  TrialPlanner planner(context);
  std::vector<Trial> trials;
  for (const Observed& observed : context.info().observed)
    plan_output(context, planner, observed.output, trials);
  drop_repeats(trials);
  return trials;
}

}  // namespace

Contract seeds_contract() {
  return {.name = "seeds",
          .holds_when = "different seeds and subsequences give unrelated streams",
          .scope = Scope::sampled_backend,
          .experiments = {Kind::matters, Kind::not_stuck, Kind::flip, Kind::plus, Kind::subsequence,
                          Kind::offset_for_seed},
          .require = require_random,
          .plan = plan,
          .check = check,
          .elaborate = elaborate,
          .weight = 4};
}

}  // namespace rngcheck::contracts
