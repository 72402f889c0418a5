#include "contracts/checks/variation.hpp"

#include <cmath>
#include <cstdint>
#include <optional>
#include <random>
#include <utility>

#include "contracts/calling/observer.hpp"
#include "contracts/checks/repetition.hpp"
#include "contracts/planning/taken_sizes.hpp"
#include "contracts/planning/trial_planner.hpp"
#include "contracts/statistics/variety.hpp"
#include "contracts/support/mix.hpp"

namespace rngcheck::contracts {
namespace {

constexpr int kSeeds = 40;
constexpr int64_t kManyElements = 64;
/// A mask of 1e-7 has no 1 among this many with probability 2e-12.
constexpr double kMostElements = 0x1p28;
constexpr const char* kSeedIgnored = "the seed is ignored, or kept from an earlier call";

/// A lower bound on the number of elements that break any pattern of that period.
int64_t count_changes(const Array& output, int64_t period = 1) {
  int64_t changes = 0;
  for (int64_t i = period, size = output.size(); i < size; ++i)
    changes += output.bits(i) != output.bits(i - period);
  return changes / 2;
}

/// How many elements of a sound subject hold a change, but for a chance of `alpha`.
double elements_for_a_change(const Context& context, const Trial& trial, DType dtype) {
  const Expected law = context.subject().expectation(trial);
  if (!law) return kMostElements;
  const Rarity rarity = law->rarity(dtype);
  if (rarity.expected == 0) throw DoesNotApply("its law is constant");
  const double elements = -std::log(context.alpha / 2) / rarity.least;
  if (rarity.least <= 0 || elements > kMostElements)
    throw TooLittleData("the output varies too little at that size");
  return elements;
}

/// The seeds so far gave one output. So does a sound and sparse mask, until enough is drawn.
std::optional<Failure> check_ever_varies(Context& context, const Trial& given) {
  // A subject with short outputs and no law has this long to show a change.
  constexpr int64_t kLeastCalls = 4096;
  constexpr double kSeconds = 3;
  constexpr int kManyMoves = 128;
  const Trial trial =
      resized(context.subject(), given, nearest_taken_size(context.target, 1 << 20));
  Rig one(context.target, trial);
  Rig other(context.target, trial);
  const auto state = one.start();
  const auto other_state = other.start(~trial.seed);
  const Tensor& output = one.output_buffers().at(trial.output)->tensor();
  const double needed = elements_for_a_change(context, trial, output.dtype);
  const bool has_law = context.subject().expectation(trial) != nullptr;
  const Stopwatch watch;
  Bytes last;
  int moves = 0;
  int64_t calls = 0;
  const auto drawn = [&] {
    return static_cast<double>(calls) * static_cast<double>(output.size());
  };
  for (; drawn() < needed || moves > 0; calls += 2) {
    if (calls >= kLeastCalls && (has_law || moves > 0))
      throw TooLittleData("the output varies too little at that size");
    if (calls >= kLeastCalls && watch.seconds() > kSeconds) break;
    one.run(*state);
    other.run(*other_state);
    const Bytes& bytes = one.output(trial.output).bytes;
    if (bytes != other.output(trial.output).bytes) return std::nullopt;
    if (calls == 0 && !has_law && first_difference(one.outputs(), other.outputs()))
      throw DoesNotApply("one of its outputs does not vary");
    if (bytes != last) moves += std::exchange(last, bytes).empty() ? 0 : 1;
    if (moves == kManyMoves) {
      return Failure{.seen = cat("two seeds give the same output in each of ", calls / 2 + 1,
                                 " calls in a row, while it changes from call to call"),
                     .cause = kSeedIgnored,
                     .is_final = true};
    }
  }
  const Array& constant = one.output(trial.output);
  return Failure{
      .seen = cat("it never varies: ", kSeeds + 1, " seeds give the same output, and so do ", calls,
                  " further calls of ", constant.size(), " elements; ", constant.element_name(0),
                  " is always ", describe(constant.dtype(), constant.bits(0))),
      .cause = cat("it draws nothing, or ignores its seed and its offset. If it is meant to be "
                   "constant or nearly so, declare that with ",
                   context.spelling.of("expect"), " or as not random"),
      .index = 0,
      .is_final = true};
}

/// For a size at or above one at which two seeds differ in many elements.
std::optional<Failure> check_still_varies(Context& context, const Trial& trial) {
  Observer observer(context.target, trial);
  const auto under = [&](uint64_t seed) {
    observer.call(*observer.rig.start(seed));
    return observer.view();
  };
  const Kept kept(under(trial.seed));
  for (const uint64_t step : {1, 2, 3}) {
    if (!have_same_bits(kept.view(), under(mix(trial.seed + step)))) return std::nullopt;
  }
  const Array first = fetch(kept.view());
  TrialPlanner planner(context);
  if (!planner.varies_much(trial.output) || planner.informative_size(trial.output) > trial.size())
    throw TooLittleData("the output varies too little at that size");
  return Failure{cat("it never varies at that size, though it does at n = ",
                     planner.informative_size(trial.output), ": ", first.element_name(0),
                     " is always ", describe(first.dtype(), first.bits(0))),
                 "the code for such sizes draws nothing, or its launch fails unnoticed", 0};
}

}  // namespace

std::optional<Failure> check_seed_matters(Context& context, const Trial& trial) {
  if (trial.experiment.amount != 0) return check_still_varies(context, trial);
  Observer observer(context.target, trial);
  const auto state = observer.rig.start();
  const Array first = observer.run(*state);
  if (first.size() == 0) throw DoesNotApply("there are too few elements to compare");
  const bool moves_on = count_differing(first, observer.run(*state)) >= kManyElements;
  std::mt19937_64 seeds(trial.seed);
  for (int i = 0; i < kSeeds; ++i) {
    if (first_difference(first, observer.draw(seeds())))
      return check_variety_of_seeds(context, trial);
  }
  // With inputs, a fixed pattern may rightly come from them; with a law, from that.
  const bool has_no_source = observer.rig.inputs().empty() && !context.info().hides_inputs &&
                             !context.subject().expectation(trial);
  const bool has_drawn = moves_on || (has_no_source && count_changes(first) >= kManyElements);
  if (!has_drawn) return check_ever_varies(context, trial);
  return Failure{cat(kSeeds + 1, " seeds all give the same ", first.size(), " elements: ",
                     first.element_name(0), " is always ", describe(first.dtype(), first.bits(0))),
                 kSeedIgnored, 0};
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
    throw TooLittleData("the output varies too little at that size");
  }
  const int64_t last = output.size() - 1;
  return Failure{cat("seed ", seed, " gives ",
                     period == 1 ? "a constant" : cat("the same ", period, " values over and over"),
                     ", where other seeds do not: ", output.element_name(last), " is ",
                     describe(output.dtype(), output.bits(last))),
                 "the seed gives the engine a state that is a fixed point, such as all zeros",
                 last};
}

}  // namespace rngcheck::contracts
