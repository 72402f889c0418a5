#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "contracts/calling/observer.hpp"
#include "contracts/calling/read_ahead.hpp"
#include "contracts/checks/requirements.hpp"
#include "contracts/checks/whole_fits.hpp"
#include "contracts/laws/cdf_law.hpp"
#include "contracts/laws/registry.hpp"
#include "contracts/model/slices.hpp"
#include "contracts/planning/bulk.hpp"
#include "contracts/planning/trial_planner.hpp"
#include "contracts/statistics/repeats.hpp"
#include "contracts/statistics/tally.hpp"
#include "contracts/support/mix.hpp"

namespace rngcheck::contracts {
namespace {

using Kind = Experiment::Kind;

constexpr int kResidues = 8;

Array residues_of(Array integers) {
  for (int64_t i = 0, size = integers.size(); i < size; ++i)
    integers.set_bits(i, integers.bits(i) % kResidues);
  return integers;
}

/// Of related elements, one from each slice.
const Array& independent_part(Observer& observer, uint64_t seed, Array& held) {
  const Array& output = observer.shown();
  if (observer.observed.related_axes.empty() || output.size() == 0) return output;
  const Array slices = by_slices(output, observer.observed.related_axes);
  const int64_t length = slices.operand.shape[1];
  held = Array({output.operand.name, output.dtype(), {slices.operand.shape[0]}});
  const auto column = static_cast<int64_t>(mix(seed) % length);
  for (int64_t i = 0, count = held.size(); i < count; ++i)
    held.set_bits(i, slices.bits(i * length + column));
  return held;
}

std::string cause_of(const Tally::Verdict& verdict, const Expectation& law, DType dtype) {
  const Misfit& misfit = verdict.misfit;
  if (!verdict.is_of_all) return "the code for one lane of a vector, or for the tail, differs";
  if (law.varies_by_position()) return "the weights are summed, scaled or searched wrongly";
  if (law.cells(dtype).count() == 2)
    return "the threshold is off: it has too few bits, or the wrong probability or comparison";
  if (misfit.moment == "mean") return "a shift or a bound is off, or values are rounded one way";
  if (misfit.moment == "variance") return "the scale is off, or the tails are cut";
  if (dynamic_cast<const CdfLaw*>(&law) != nullptr)
    return "an approximation is used outside its range, or a constant is off";
  if (!is_float(dtype)) return "modulo bias, a wrong bound, or too few random bits";
  return "a wrong constant or transform, or too few random bits";
}

Failure failure_of(const Tally& tally, Tally::Verdict verdict, const Expectation& law,
                   DType dtype) {
  const Misfit& misfit = verdict.misfit;
  Failure failure{
      .seen = cat(misfit.text, " (p <= ", rounded(std::max(misfit.p_value, 1e-300), 1), ')'),
      .cause = cause_of(verdict, law, dtype),
      .picture = std::move(verdict.picture),
      .counts = verdict.table,
      .miscount = misfit.miscount};
  if (!law.varies_by_position()) return failure;
  ClassCounts classes = tally.by_class();
  failure.counts = classes.table;
  failure.miscount = classes.worst;
  if (classes.picture) failure.picture = std::move(classes.picture);
  if (classes.tail_is_worst) {
    failure.cause =
        "the tail of unlikely classes does not get its share: small weights vanish in a running "
        "sum or a narrow dtype, or the uniform has too few bits";
  }
  return failure;
}

/// Integers from a wide range should hardly ever come twice.
std::optional<Failure> check_distinct(Context& context, const Trial& trial,
                                      const Expectation& law) {
  Observer observer(context.target, trial, Observer::Purpose::fit);
  Array held;
  observer.call(*observer.rig.start());
  const Array& output = independent_part(observer, trial.seed, held);
  Words words;
  append_words(output, words);
  std::ranges::sort(words);
  const int64_t size = output.size();
  const int64_t repeats = std::ssize(std::ranges::unique(words));
  // Each value has fewer than `size` earlier ones to repeat.
  const double chance = static_cast<double>(size) * law.likeliest_chance(output.dtype());
  if (binomial_tail(repeats, size, chance) > context.alpha) return std::nullopt;
  return Failure{
      cat(repeats, " of ", size, " values repeat an earlier one, where chance gives at most ",
          count_text(chance * static_cast<double>(size) / 2)),
      "the integer is made from too few random bits"};
}

void draw_into(Tally& tally, const std::shared_ptr<Observer>& observer, const Trial& trial) {
  const Kind kind = trial.experiment.kind;
  const uint64_t count = kind == Kind::bulk ? trial.experiment.amount
                                            : calls_worth(observer->rig, trial.experiment.amount);
  const bool takes_all = kind != Kind::residue_calls && observer->shows_output_as_it_is() &&
                         observer->observed.related_axes.empty();
  ReadAhead calls(observer);
  Array part;
  // A seed for each call, so that an overlap between calls is for `disjoint` alone to find.
  calls.sweep(trial.seed, count, [&](uint64_t seed) -> int64_t {
    if (takes_all) {
      const std::vector<ArrayView> outputs = calls.held(trial.output);
      tally.add(outputs);
      return std::ssize(outputs);
    }
    const Array& output = independent_part(*observer, seed, part);
    kind == Kind::residue_calls ? tally.add(residues_of(output)) : tally.add(output);
    return 1;
  });
}

std::optional<Failure> check(Context& context, const Trial& trial) {
  constexpr double kLeastValues = 200;
  constexpr double kLeastRareValues = 30;
  Expected expectation = context.subject().expectation(trial);
  if (!expectation) throw DoesNotApply("no distribution is expected under that setting");
  if (expectation->judging() != Judging::by_cells)
    return check_whole_fit(context, trial, *expectation);
  if (trial.experiment.kind == Kind::distinct) return check_distinct(context, trial, *expectation);
  const bool by_residue = trial.experiment.kind == Kind::residue_calls;
  if (by_residue) expectation = make_law("randint", {{"low", 0}, {"high", kResidues}});
  const auto observer = std::make_shared<Observer>(context.target, trial, Observer::Purpose::fit);
  const DType dtype = observer->rig.output_buffers()[trial.output]->tensor().dtype;
  if (by_residue && is_float(dtype)) throw DoesNotApply("floats do not hold every large integer");
  Tally tally(expectation, dtype, trial.experiment.kind == Kind::ranked_calls, trial.seed);
  draw_into(tally, observer, trial);
  context.values += tally.total();
  const auto total = static_cast<double>(tally.total());
  if (total < kLeastValues) throw TooLittleData("there are too few values to judge");
  Tally::Verdict verdict = tally.judge();
  if (verdict.misfit.p_value > context.alpha) {
    const double rarity = expectation->rarity(dtype).expected;
    if (rarity > 0 && rarity * total < kLeastRareValues)
      throw TooLittleData("too few of its rare values are expected to judge");
    return std::nullopt;
  }
  Failure failure = failure_of(tally, std::move(verdict), *expectation, dtype);
  failure.is_final = trial.experiment.kind == Kind::bulk;
  if (by_residue) {
    failure.seen = cat("with values taken modulo ", kResidues, ": ", failure.seen);
    failure.cause = "the integer is made from a float, or from too few random bits";
  }
  return failure;
}

class OutputPlan {
 public:
  OutputPlan(Context& context, TrialPlanner& planner, int output, std::vector<Trial>& trials)
      : context_(context), planner_(planner), output_(output), trials_(trials) {}

  void make() {
    const Expected law = context_.subject().expectation(planner_.describable(256, output_));
    if (!law) return;
    if (law->judging() != Judging::by_cells) {
      std::ranges::copy(plan_whole_fits(context_, planner_, output_, law->judging()),
                        std::back_inserter(trials_));
      return;
    }
    has_rows_ = law->varies_by_position();
    const int64_t base = planner_.informative_size(output_);
    const size_t settings = context_.info().settings.size();
    add_wide_integers(base);
    if (context_.effort == Effort::quick) {
      add(7, 1 << 11, 256);
      for (size_t setting = 0; setting < settings; ++setting)
        add(planner_.times_informative(8, output_) + 4, law->quick_volume(),
            law->quick_volume() >> 11, setting);
      if (const int64_t volume = volume_for_rare(24); volume > law->quick_volume())
        add(planner_.times_informative(8, output_), volume, 256);
      return;
    }
    // Many short calls, to judge the elements that only a tail path makes.
    for (int64_t n = 9; n <= 16; ++n) add(n, 1 << 20, 600);
    for (size_t setting = 0; setting < settings; ++setting) add(base + 3, 1 << 20, 256, setting);
    add_volume();
    for (const int64_t n : planner_.large_sizes(4)) add(n, n, 1);
    const Observed observed = context_.info().observation_of(output_);
    if (has_rows_ || !observed.shared_axes.empty() || !observed.related_axes.empty()) return;
    if (const auto bulk = plan_bulk(context_, planner_.plain(1, output_), 27, 34))
      trials_.push_back(*bulk);
  }

 private:
  void add(int64_t n, int64_t volume, int64_t most_calls, size_t setting = 0) {
    Trial trial = planner_.plain(n, output_);
    trial.setting = context_.info().settings[setting];
    trial.offset = trials_.size() % 2 == 0 ? 0 : planner_.reachable(1024);
    const int64_t calls =
        std::clamp<int64_t>(volume / std::max<int64_t>(trial.size(), 1), 1, most_calls);
    trial.experiment = {Kind::calls, static_cast<uint64_t>(calls)};
    trials_.push_back(trial);
    if (!has_rows_) return;
    trial.experiment.kind = Kind::ranked_calls;
    trials_.push_back(trial);
  }

  void add_wide_integers(int64_t base) {
    for (const Setting& setting : context_.info().settings) {
      Trial trial = planner_.plain(base, output_);
      trial.setting = setting;
      trial.experiment = {Kind::residue_calls, 8};
      const Expected law = context_.subject().expectation(trial);
      if (!law || !law->is_wide_range_of_integers()) continue;
      trials_.push_back(trial);
      trial.shape =
          context_.info().shapes.near(context_.effort == Effort::quick ? 1 << 14 : 1 << 20);
      trial.experiment = {Kind::distinct};
      trials_.push_back(trial);
    }
  }

  /// For some hundreds of a law's rare values, but at most 2^bits.
  int64_t volume_for_rare(int bits) {
    const double rarity = planner_.rarity(output_).value_or(Rarity{}).expected;
    return rarity > 0 ? std::llround(std::min(512 / rarity, std::ldexp(1, bits))) : 0;
  }

  void add_volume() {
    const int doublings =
        (context_.effort == Effort::thorough ? 4 : 0) + std::min(context_.round, 6);
    if (!planner_.vocabulary(output_).empty()) {
      // Millions of rows if they come cheap, and otherwise as many as a moment gives.
      const Trial trial = planner_.describable(1 << 22, output_);
      const int64_t rows =
          element_count(context_.subject().signature(trial).outputs[output_].shape);
      const int64_t least = std::min((int64_t{1} << 26) / trial.size(), (1 << 15) / rows);
      const int64_t in_a_second = planner_.affordable_calls(trial, 1 << 22, 1);
      const bool are_cheap = in_a_second * rows >= 1 << 19;
      const int64_t wanted =
          are_cheap ? std::min((1 << 22) / rows + 1, 3 * in_a_second) : (in_a_second + 1) / 2;
      const int64_t calls = std::max(wanted, least) << doublings;
      return add(1 << 22, calls * trial.size(), calls);
    }
    // Enough to see a probability that is off by 0.002 at z = 16.
    const int64_t volume = std::max(int64_t{1} << 24, volume_for_rare(28)) << doublings;
    add(planner_.times_informative(16, output_), has_rows_ ? 4 * volume : volume, volume >> 13);
  }

  Context& context_;
  TrialPlanner& planner_;
  int output_;
  std::vector<Trial>& trials_;
  bool has_rows_ = false;
};

bool is_observed(const Context& context, int output) {
  return std::ranges::count(context.info().observed, output, &Observed::output) > 0;
}

std::vector<Trial> plan(Context& context) {
  TrialPlanner planner(context);
  std::vector<Trial> trials;
  for (const Observed& observed : context.info().observed)
    OutputPlan(context, planner, observed.output, trials).make();
  drop_repeats(trials);
  return trials;
}

void require(Context& context) {
  require_random(context);
  Trial trial = TrialPlanner(context).describable(256);
  bool has_law = false;
  std::vector<int> unobserved;
  for (const int64_t count = std::ssize(context.subject().signature(trial).outputs);
       trial.output < count; ++trial.output) {
    if (!context.subject().expectation(trial)) continue;
    has_law |= is_observed(context, trial.output);
    if (!is_observed(context, trial.output)) unobserved.push_back(trial.output);
  }
  const std::string left_out =
      cat("not the law of output ", join(unobserved), ", which is not observed");
  if (has_law && !unobserved.empty()) context.notes.insert(left_out);
  if (has_law) return;
  if (!unobserved.empty()) throw NotCovered(cat("it checks no fit: ", left_out));
  throw DoesNotApply(
      cat("no distribution is expected of it (", context.spelling.of("expect"), ')'));
}

}  // namespace

Contract distribution_contract() {
  return {.name = "distribution",
          .holds_when = "values fit the declared distribution, overall and lane by lane",
          .scope = Scope::sampled_backend,
          .experiments = {Kind::calls, Kind::ranked_calls, Kind::residue_calls, Kind::distinct,
                          Kind::bulk},
          .needs = {{Kind::calls}, {Kind::ranked_calls}},
          .require = require,
          .plan = plan,
          .check = check,
          .draws_pictures = true,
          .weight = 3};
}

}  // namespace rngcheck::contracts
