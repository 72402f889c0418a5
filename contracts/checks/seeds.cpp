#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "contracts/checks/chosen_seeds.hpp"
#include "contracts/checks/requirements.hpp"
#include "contracts/checks/variation.hpp"
#include "contracts/planning/pairings.hpp"
#include "contracts/planning/trial_planner.hpp"

namespace rngcheck::contracts {
namespace {

using Kind = Experiment::Kind;

/// Some common engines, XORWOW among them, start a word or two alike from related seeds.
constexpr int64_t kLeastRepeats = 16;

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
    const int cleared =
        context.info().seed_bits == 64 ? 32 : static_cast<int>(std::bit_width(amount)) % 64;
    seeds = [=](uint64_t seed) { return std::pair((seed << cleared) + amount, seed << cleared); };
    name = cat("the seed minus ", amount, " at an offset ", amount, " higher");
  } else if (kind == Kind::call_for_seed) {
    second.earlier.push_back(trial.size());
    seeds = [](uint64_t seed) { return std::pair(seed | 1, seed & ~uint64_t{1}); };
    name = "the seed minus 1, one call later";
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

std::string cause_of(const Experiment& experiment) {
  if (experiment.kind == Kind::subsequence)
    return "the subsequence is ignored, cut short or added to the offset";
  if (experiment.kind == Kind::offset_for_seed || experiment.kind == Kind::call_for_seed)
    return "the seed and the offset or step are combined into one number";
  if (experiment.kind == Kind::flip && experiment.amount >= 1ULL << 31) {
    return "the seed is cut or folded to 32 bits on its way to the engine";
  }
  return "a thread or element index is added to the seed, or the seed passes through a float";
}

using Check = std::optional<Failure> (*)(Context&, const Trial&);

/// Null for the experiments that set two outputs side by side.
Check own_check(Kind kind) {
  static const std::map<Kind, Check> checks = {{Kind::matters, check_seed_matters},
                                               {Kind::not_stuck, check_not_stuck},
                                               {Kind::chosen, check_chosen_seeds},
                                               {Kind::moduli, check_moduli},
                                               {Kind::first_draws, check_first_draws}};
  return checks.contains(kind) ? checks.at(kind) : nullptr;
}

std::optional<Failure> check(Context& context, const Trial& trial) {
  if (const Check own = own_check(trial.experiment.kind)) return own(context, trial);
  return check_pairing(context, trial, pairing_for(context, trial), cause_of(trial.experiment));
}

void elaborate(Context& context, const Trial& trial, Failure& failure) {
  if (own_check(trial.experiment.kind) != nullptr) return;
  failure.picture = correlation_picture(pairing_for(context, trial), trial.seed);
}

void plan_output(Context& context, TrialPlanner& planner, int output, std::vector<Trial>& trials) {
  const auto add = [&](int64_t n, Kind kind, uint64_t amount) {
    trials.push_back(planner.plain(n, output));
    trials.back().experiment = {kind, amount};
  };
  const int64_t base = planner.informative_size(output);
  for (const uint64_t seed : {uint64_t{0}, uint64_t{1}, UINT64_MAX})
    add(base, Kind::not_stuck, seed);
  const int seed_bits = context.info().seed_bits;
  if (seed_bits < 64)
    context.notes.insert(cat("only the low ", seed_bits, " bits of a seed count"));
  for (int bit = 0; bit < seed_bits; ++bit) {
    const bool is_landmark = bit % 8 == 0 || bit % 32 == 31;
    // A sparse mask takes millions of elements for each.
    if (is_landmark || base <= 1 << 18) add(base, Kind::flip, uint64_t{1} << bit);
    if (is_landmark && context.info().has_subsequences)
      add(base, Kind::subsequence, uint64_t{1} << bit);
  }
  for (const uint64_t step : {1, 2, 3, 4, 7, 42, 256}) add(base, Kind::plus, step);
  for (const uint64_t wanted : {1024, 1 << 14}) {
    const uint64_t offset = planner.reachable(wanted);
    if (offset == 0 || static_cast<int>(std::bit_width(offset)) + 12 > seed_bits) continue;
    add(base, Kind::offset_for_seed, offset);
    break;
  }
  add(base, Kind::call_for_seed, 0);
  // The two halves of a seed are often folded into one by XOR.
  if (seed_bits > 32) add(base, Kind::flip, (uint64_t{1} << 32) + 1);
  add(base, Kind::moduli, 0);
  // Only the first row of such a subject has the call's own seed.
  add(context.info().per_row ? 1 : base, Kind::chosen, 0);
  add(64, Kind::first_draws, 0);
  // Each size class may have a code path, and so a way to lose the seed, of its own.
  const Sizes tails = {40, base + 1, base + 2, base + 4};
  for (const int64_t n :
       tails + Sizes{planner.times_informative(32, output)} + planner.large_sizes(12)) {
    // With several axes, a shape may leave a sampler a single class.
    if (n > base && context.info().shapes.axes.size() == 1 && planner.varies_much(output))
      add(n, Kind::matters, 1);
    add(n, Kind::plus, 1);
    add(n, Kind::flip, uint64_t{1} << std::min(32, seed_bits - 1));
  }
}

std::vector<Trial> plan(Context& context) {
  TrialPlanner planner(context);
  std::vector<Trial> trials;
  const std::vector<int> outputs = planner.random_outputs();
  for (const Observed& observed : context.info().observed) {
    trials.push_back(planner.plain(planner.informative_size(observed.output), observed.output));
    trials.back().experiment.kind = Kind::matters;
  }
  for (const int output : outputs) plan_output(context, planner, output, trials);
  drop_repeats(trials);
  return trials;
}

}  // namespace

Contract seeds_contract() {
  return {.name = "seeds",
          .holds_when = "different seeds and subsequences give unrelated streams",
          .scope = Scope::sampled_backend,
          .experiments = {Kind::matters, Kind::not_stuck, Kind::flip, Kind::plus, Kind::subsequence,
                          Kind::offset_for_seed, Kind::call_for_seed, Kind::chosen, Kind::moduli,
                          Kind::first_draws},
          .needs = {{Kind::matters}, {Kind::flip, 0.5}, {Kind::plus, 0.5}},
          .require = require_random,
          .plan = plan,
          .check = check,
          .elaborate = elaborate,
          .draws_pictures = true,
          .must_be_decided = true,
          .weight = 4};
}

}  // namespace rngcheck::contracts
