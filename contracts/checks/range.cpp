#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <numeric>
#include <optional>
#include <vector>

#include "contracts/calling/read_ahead.hpp"
#include "contracts/checks/requirements.hpp"
#include "contracts/device/values.hpp"
#include "contracts/model/slices.hpp"
#include "contracts/planning/bulk.hpp"
#include "contracts/planning/extreme_seeds.hpp"
#include "contracts/planning/taken_sizes.hpp"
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

constexpr const char* kNotFinite =
    "a uniform of exactly 0 or 1 reaches a logarithm, a division or an inverse CDF";

std::string cause_of(const Outlier& outlier, const Array& output) {
  if (!std::isfinite(output.value(outlier.index))) return kNotFinite;
  return outlier.cause.empty() ? "a bound or a scale is off, or another law is expected than it has"
                               : outlier.cause;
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

NonFinite meant_of(const SubjectInfo& info, int output) {
  return info.non_finite.contains(output) ? info.non_finite.at(output) : NonFinite{};
}

std::optional<Outlier> first_not_meant(const Array& output, NonFinite meant) {
  if (meant == NonFinite{}) return first_not_finite(output);
  return first_unless(output, "finite, or what it is declared to be besides", [=](double value) {
    if (std::isnan(value)) return meant.nan;
    return std::isfinite(value) || (value > 0 ? meant.infinity : meant.minus_infinity);
  });
}

/// `excused` is worked out when it is first needed.
std::optional<Outlier> first_drawn_not_finite(Context& context, const Trial& trial, size_t output,
                                              const Array& drawn, std::optional<Indices>& excused) {
  const NonFinite meant = meant_of(context.info(), static_cast<int>(output));
  auto outlier = first_not_meant(drawn, meant);
  if (!outlier || !context.info().hides_inputs) return outlier;
  if (!excused) excused = never_finite(context, trial, output);
  Array rest = drawn;
  for (const int64_t i : *excused) rest.set_bits(i, 0);
  return first_not_meant(rest, meant);
}

/// The chance of a false alarm that each value may take.
double chance_for_each(const Context& context, const Rig& rig, uint64_t calls) {
  double values = 1;
  for (const auto& buffer : rig.output_buffers())
    values += static_cast<double>(buffer->tensor().size()) * static_cast<double>(calls);
  // Such a seed was picked from 2^32 for its word.
  const bool is_picked =
      std::ranges::count(kExtremeSeeds, rig.trial().seed, &ExtremeSeed::seed) > 0;
  return context.alpha / values * (is_picked ? 0x1p-32 : 1);
}

/// Holds a rig's outputs to their laws.
class Inspector {
 public:
  Inspector(Context& context, Rig& rig, uint64_t calls)
      : context_(context), rig_(rig), chance_(chance_for_each(context, rig, calls)) {
    for (Trial each = rig.trial(); laws_.size() < rig.output_buffers().size();) {
      each.output = static_cast<int>(laws_.size());
      Expected& law = laws_.emplace_back(context.subject().expectation(each));
      if (law && !is_checkable(*law, rig)) {
        context.notes.insert(
            cat("not against the support of ", law->name, ", which needs an input of ones"));
        law.reset();
      }
      if (law) context.notes.insert("against the expected support");
    }
    excused_.resize(laws_.size());
  }

  /// Of the last call.
  std::optional<Failure> inspect() {
    for (size_t i = 0; i < laws_.size(); ++i) {
      if (!is_inspected(i)) continue;
      const GuardedBuffer& buffer = *rig_.output_buffers()[i];
      context_.values += buffer.tensor().size();
      if (may_look_first(i) && is_plainly_allowed(i, {rig_.view(i)})) continue;
      has_fetched_much_ |= buffer.is_judged_on_gpu();
      if (auto failure = inspect_on_host(i)) return failure;
    }
    return std::nullopt;
  }

  /// How many calls are held, if all of them are plainly allowed; otherwise 0.
  int64_t pass_at_once(const ReadAhead& calls) {
    int64_t count = 0;
    int64_t values = 0;
    for (size_t i = 0; i < laws_.size(); ++i) {
      if (!is_inspected(i)) continue;
      const std::vector<ArrayView> outputs = calls.held(i);
      if (!may_look_first(i) || !is_plainly_allowed(i, outputs)) return 0;
      count = std::ssize(outputs);
      values += count * outputs.front().size();
    }
    context_.values += values;
    return count;
  }

  bool has_fetched_much() const { return has_fetched_much_; }

 private:
  bool is_inspected(size_t index) const {
    return laws_[index] || is_float(rig_.output_buffers()[index]->tensor().dtype);
  }
  bool may_look_first(size_t index) const {
    return !laws_[index] || laws_[index]->is_same_everywhere();
  }

  /// A first look, which spares a long output the copy.
  bool is_plainly_allowed(size_t index, const std::vector<ArrayView>& outputs) {
    constexpr int64_t kBytesInCache = 1 << 18;
    const Expected& law = laws_[index];
    const NonFinite meant = meant_of(context_.info(), static_cast<int>(index));
    const auto is_allowed = [&](const Array& values) {
      return !(law ? law->first_unlikely(values, chance_) : first_not_meant(values, meant));
    };
    std::vector<ArrayView> on_gpu;
    Array piece({"", outputs.front().dtype(), {0}});
    for (const ArrayView& output : outputs) {
      if (output.is_on_gpu) on_gpu.push_back(output);
      for (int64_t first = 0; first < output.bytes && !output.is_on_gpu; first += kBytesInCache) {
        piece.bytes.assign(output.data + first,
                           output.data + std::min(first + kBytesInCache, output.bytes));
        if (!is_allowed(piece)) return false;
      }
    }
    return on_gpu.empty() || is_allowed(device::extremes(on_gpu));
  }

  std::optional<Failure> inspect_on_host(size_t index) {
    const Expected& law = laws_[index];
    const std::vector<int> shared =
        context_.info().observation_of(static_cast<int>(index)).shared_axes;
    const bool is_cut = !shared.empty() && law && law->is_tied_to_places();
    const Array cut = is_cut ? first_along(rig_.output(index), shared) : Array();
    const Array& output = is_cut ? cut : rig_.output(index);
    const auto outlier =
        law ? law->first_unlikely(output, chance_)
            : first_drawn_not_finite(context_, rig_.trial(), index, output, excused_[index]);
    if (!outlier) return std::nullopt;
    return Failure{.seen = cat(output.element_name(outlier->index), " is ",
                               describe(output.dtype(), output.bits(outlier->index)),
                               ", but must be ", outlier->allowed),
                   .cause = cause_of(*outlier, output),
                   .index = outlier->index};
  }

  Context& context_;
  Rig& rig_;
  double chance_;
  std::vector<Expected> laws_;
  std::vector<std::optional<Indices>> excused_;
  bool has_fetched_much_ = false;
};

std::optional<Failure> check_bulk(Context& context, const Trial& trial) {
  const auto observer =
      std::make_shared<Observer>(context.target, trial, Observer::Purpose::support);
  Inspector inspector(context, observer->rig, trial.experiment.amount);
  ReadAhead calls(observer);
  std::optional<Failure> failure;
  calls.sweep(trial.seed, trial.experiment.amount, [&](uint64_t seed) -> int64_t {
    if (const int64_t passed = inspector.pass_at_once(calls)) return passed;
    failure = inspector.inspect();
    // Each further call would have to be fetched too, which takes a hundred times as long.
    if (!failure) return inspector.has_fetched_much() ? 0 : 1;
    Trial single = trial;
    single.seed = seed;
    single.experiment = {};
    failure->seen.insert(0, cat("under seed ", seed, ", "));
    failure->culprit = single;
    return 0;
  });
  return failure;
}

std::optional<Failure> check(Context& context, const Trial& trial) {
  if (trial.experiment.kind == Kind::bulk) return check_bulk(context, trial);
  Rig rig(context.target, trial);
  const uint64_t calls = calls_worth(rig, trial.experiment.amount);
  Inspector inspector(context, rig, calls);
  const auto state = rig.start();
  for (uint64_t call = 0; call < calls; ++call) {
    rig.run(*state);
    std::optional<Failure> failure = inspector.inspect();
    if (!failure) continue;
    if (call > 0) failure->seen.insert(0, cat("in call ", call + 1, " of a row, "));
    failure->calls_before = call;
    return failure;
  }
  return std::nullopt;
}

/// What shows under seed after seed is no matter of an extreme word.
void elaborate(Context& context, const Trial& trial, Failure& failure) {
  constexpr int kSeeds = 8;
  if (failure.cause != kNotFinite) return;
  Trial other = resized(context.subject(), trial, std::clamp<int64_t>(trial.size(), 256, 1 << 16));
  other.shape = nearest_taken_shape(context.target, other.shape);
  other.experiment = {};
  for (int round = 0; round < kSeeds; ++round) {
    other.seed = mix(other.seed);
    const std::optional<Failure> again = check(context, other);
    if (!again || again->cause != kNotFinite) return;
  }
  failure.cause =
      "every call has such values: a parameter or an input is NaN or not set, or the arithmetic "
      "overflows or divides by zero";
}

/// The noise of a masked class may be infinite once in 2^32, and each row has many.
int64_t calls_for_vocabulary(Context& context, TrialPlanner& planner, const Trial& usual,
                             bool has_masked) {
  constexpr int64_t kEnoughLogits = int64_t{1} << 35;
  const bool is_thorough = context.effort == Effort::thorough;
  // A thorough audit makes these calls 16 times over.
  const double seconds = is_thorough ? 5 : (has_masked && context.is_named ? 75 : 1);
  const int64_t enough = kEnoughLogits / usual.size();
  const int64_t calls = planner.affordable_calls(usual, int64_t{1} << 23, seconds);
  if (has_masked && !context.is_named && !is_thorough && calls < enough) {
    context.notes.insert(cat("a masked class that wins once in 2^32 needs ",
                             context.spelling.of("contracts", "range"), " or ",
                             context.spelling.of("thorough")));
  }
  return std::min(calls, enough);
}

/// Calls in a row, for the faults that take one word in billions under any engine.
void plan_volume(Context& context, TrialPlanner& planner, std::vector<Trial>& trials) {
  // A word rounds up to 1 once in 2^25, so 2^28 values miss it once in 3000 audits.
  const int64_t scale = context.effort == Effort::thorough ? 16 : 1;
  int64_t batches = 32 * scale;
  const Trial usual = planner.plain(1 << 20, context.info().observed.front().output);
  const int64_t size = std::max<int64_t>(usual.size(), 1);
  int64_t calls = std::clamp<int64_t>((int64_t{1} << 23) / size, 1, 256);
  if (const std::vector<double> classes = planner.vocabulary(usual.output); !classes.empty()) {
    const int64_t all =
        calls_for_vocabulary(context, planner, usual, std::ranges::count(classes, 0.0) > 0);
    calls = std::clamp<int64_t>(all / 8, 1, 256);
    batches = std::min<int64_t>(all / calls, 256) * scale;
  }
  for (int64_t batch = 0; batch < batches; ++batch) {
    trials.push_back(planner.plain(1 << 20));
    trials.back().experiment = {Kind::calls, static_cast<uint64_t>(calls)};
  }
  const Expected law = context.subject().expectation(planner.describable(256, usual.output));
  if (law && !law->is_same_everywhere()) return;
  // So many miss a fault of one in 2^32 once in 3000 audits.
  if (const auto bulk = plan_bulk(context, usual, 30, 35)) trials.push_back(*bulk);
}

std::vector<Trial> plan(Context& context) {
  TrialPlanner planner(context);
  std::vector<Trial> trials = planner.varied(planner.small_sizes() + planner.large_sizes(6));
  for (Trial& trial : trials) trial.inputs = Inputs::ones;
  const int output = context.info().observed.front().output;
  const int64_t base = std::min<int64_t>(planner.informative_size(output), 1 << 17);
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
  if (!quick) plan_volume(context, planner, trials);
  return trials;
}

void require(Context& context) {
  require_random(context);
  Trial trial = TrialPlanner(context).describable(256);
  for (const Operand& output : context.subject().signature(trial).outputs) {
    const bool may_be_anything =
        meant_of(context.info(), trial.output) == NonFinite{true, true, true};
    if ((is_float(output.dtype) && !may_be_anything) || context.subject().expectation(trial))
      return;
    ++trial.output;
  }
  if (!context.info().non_finite.empty()) throw DoesNotApply("its outputs may hold any value");
  throw DoesNotApply("its outputs are integers, and no distribution is expected of them");
}

}  // namespace

Contract range_contract() {
  return {
      .name = "range",
      .holds_when = "values stay finite, in the support and likely enough, also on extreme words",
      .scope = Scope::sampled_backend,
      .experiments = {Kind::calls, Kind::bulk},
      .needs = {{Kind::usual}, {Kind::calls, 0.5}},
      .require = require,
      .plan = plan,
      .check = check,
      .elaborate = elaborate,
      .weight = 5};
}

}  // namespace rngcheck::contracts
