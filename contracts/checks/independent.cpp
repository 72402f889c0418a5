#include <algorithm>
#include <bit>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "contracts/calling/observer.hpp"
#include "contracts/checks/repetition.hpp"
#include "contracts/checks/requirements.hpp"
#include "contracts/checks/shared_outputs.hpp"
#include "contracts/model/slices.hpp"
#include "contracts/planning/pairings.hpp"
#include "contracts/planning/trial_planner.hpp"

namespace rngcheck::contracts {
namespace {

using Kind = Experiment::Kind;

constexpr const char* kSharedCounter =
    "threads share a counter (a block or loop index is left out), their ranges overlap, or one "
    "word feeds two elements";

/// Slices that are any distance apart differ in one of this many low bits of their numbers.
int bits_of_slices(Context& context, const Trial& trial, const std::vector<int>& axes) {
  const Array slices = by_slices(Observer(context.target, trial).draw(trial.seed), axes);
  return static_cast<int>(
      std::bit_width<uint64_t>(std::max<int64_t>(slices.operand.shape[0], 1) - 1));
}

std::optional<Failure> check_slices(Context& context, const Trial& trial, std::vector<int> axes,
                                    uint64_t bit) {
  const Pairing pairing = parted_slices(context.target, trial, std::move(axes),
                                        static_cast<int>(std::min<uint64_t>(bit, 62)));
  std::optional<Failure> failure = check_pairing(context, trial, pairing, kSharedCounter);
  if (failure) failure->link.reset();  // Its indices are not the output's.
  return failure;
}

/// Whether the slices along `axes` look independent, in a call that has many.
bool stays_within(Context& context, const Trial& trial, const std::vector<int>& axes) {
  const int bits = bits_of_slices(context, trial, axes);
  try {
    for (int bit = 0; bit < bits; ++bit) {
      if (check_slices(context, trial, axes, bit)) return false;
    }
  } catch (const TooLittleData&) {
    return false;
  }
  return bits > 0;
}

/// Empty if the dependence crosses every axis.
std::string advice_on_axes(Context& context, const Trial& failed) {
  if (context.subject().related_declaration(failed.output, 0).empty()) return "";
  if (context.subject().expectation(failed)) return "";
  TrialPlanner planner(context);
  Trial trial = planner.describable(planner.informative_size(failed.output), failed.output);
  if (failed.shape.size() > 1 || failed.size() > trial.size()) {
    trial.shape = failed.shape;
    trial.shape.front() =
        context.info().shapes.axis(0).fit(std::max<int64_t>(trial.shape.front(), 64));
  }
  const Shape shape = context.subject().signature(trial).outputs.at(trial.output).shape;
  for (int axis = static_cast<int>(std::ssize(shape)) - 1; axis >= 0; --axis) {
    std::vector<int> axes = context.info().observation_of(trial.output).related_axes;
    if (shape[axis] < 2 || std::ranges::count(axes, axis) > 0) continue;
    axes.insert(std::ranges::upper_bound(axes, axis), axis);
    if (!stays_within(context, trial, axes)) continue;
    return cat("the dependence stays within axis ", axis,
               ". If it is by construction, as in a softmax, declare ",
               context.subject().related_declaration(trial.output, axis), "; otherwise ");
  }
  return "";
}

std::optional<Failure> check(Context& context, const Trial& trial) {
  if (trial.experiment.kind == Kind::slices) {
    return check_slices(context, trial, context.info().observation_of(trial.output).related_axes,
                        trial.experiment.amount);
  }
  if (trial.experiment.kind == Kind::repeats) return check_repeats_within(context, trial);
  if (trial.experiment.kind == Kind::other_output) return check_other_output(context, trial);
  auto failure = check_pairing(context, trial, one_call(context.target, trial), kSharedCounter);
  if (failure && failure->link && failure->link->kind == Link::Kind::run) {
    failure->cause =
        "the places may change with the seed: rows or threads are seeded from too few bits, "
        "their ranges overlap after rejections, or a race or a retry uses a value twice";
  }
  return failure;
}

void elaborate(Context& context, const Trial& trial, Failure& failure) {
  if (trial.experiment.kind == Kind::usual)
    failure.picture = correlation_picture(one_call(context.target, trial), trial.seed);
  if (trial.experiment.kind != Kind::other_output)
    failure.cause.insert(0, advice_on_axes(context, trial));
}

std::vector<Trial> plan(Context& context) {
  TrialPlanner planner(context);
  const bool quick = context.effort == Effort::quick;
  const std::vector<int> outputs = planner.random_outputs();
  std::vector<Trial> trials;
  for (const int output : outputs) {
    const auto add = [&](int64_t n, Experiment experiment = {}) -> Trial& {
      trials.push_back(planner.plain(n, output));
      trials.back().experiment = experiment;
      return trials.back();
    };
    for (const int64_t n : planner.dependence_sizes(output)) {
      if (n < 2) continue;
      add(n);
      if (trials.size() % 2 == 0) trials.back().earlier = {1024};
    }
    for (const int64_t n : quick ? Sizes{1 << 14} : Sizes{1 << 14, 1 << 16, 1 << 18, 1 << 20})
      add(n, {Kind::repeats});
    if (context.effort == Effort::thorough) add(1 << 23, {Kind::repeats});
    if (const std::vector<int> axes = context.info().observation_of(output).related_axes;
        !axes.empty()) {
      const int64_t base = planner.informative_size(output);
      for (const int64_t n : Sizes{16, base, base + 3, planner.times_informative(8, output)} +
                                 planner.large_sizes(12)) {
        const int bits = bits_of_slices(context, planner.describable(n, output), axes);
        // In a long call, the high bits are those that short ones do not have.
        for (int bit = n > 1 << 16 ? std::max(bits - 4, 0) : 0; bit < bits; ++bit)
          add(n, {Kind::slices, static_cast<uint64_t>(bit)});
      }
    }
    for (const int other : outputs) {
      if (other <= output) continue;
      const int64_t base =
          std::max(planner.informative_size(output), planner.informative_size(other));
      // On ones, a result could not be told from its scaled mask.
      for (const int64_t n : quick ? Sizes{base, base + 3} : Sizes{base, base + 3, 1 << 18})
        add(n, {Kind::other_output, static_cast<uint64_t>(other)}).inputs = Inputs::plain;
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
          .experiments = {Kind::repeats, Kind::other_output, Kind::slices},
          .needs = {{Kind::usual}, {Kind::other_output}, {Kind::slices}},
          .require = require_random,
          .plan = plan,
          .check = check,
          .elaborate = elaborate,
          .draws_pictures = true,
          .must_be_decided = true,
          .weight = 6};
}

}  // namespace rngcheck::contracts
