#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <utility>
#include <vector>
#include "contracts/checks/batches.hpp"
#include "contracts/checks/other_gpus.hpp"
#include "contracts/checks/requirements.hpp"
#include "contracts/model/slices.hpp"
#include "contracts/planning/taken_sizes.hpp"
#include "contracts/planning/trial_planner.hpp"

namespace rngcheck::contracts {
namespace {

using Kind = Experiment::Kind;

constexpr const char* kAlignment = "alignment";
constexpr const char* kStrides = "strides";
constexpr const char* kLaunch = "launch shape";
constexpr const char* kInPlace = "in place";
constexpr const char* kSplitting = "splitting";
constexpr const char* kReplicas = "equal axes";
constexpr const char* kRows = "a row's slot and batch";
constexpr const char* kOtherGpus = "the launch of other GPUs";

/// The trial without whatever its output is promised not to depend on.
Trial plainest(const SubjectInfo& info, Trial trial) {
  const Invariances& promises = info.promises;
  if (promises.alignment) trial.placement.lead = 0;
  if (promises.strides)
    trial.placement = {.lead = trial.placement.lead, .in_place = trial.placement.in_place};
  if (promises.strides && info.shapes.any_rank) trial.shape = {trial.size()};
  if (promises.in_place) trial.placement.in_place = false;
  if (promises.launch) trial.workers = 0;
  return trial;
}

std::optional<Failure> check_placement(Context& context, const Trial& trial) {
  const Trial plain = plainest(context.info(), trial);
  if (plain == trial) throw NotCovered("the trial is already plain");
  const auto difference = first_difference(Rig(context.target, plain).outputs_under(),
                                           Rig(context.target, trial).outputs_under());
  const Placement& tried = trial.placement;
  const auto note = [&](bool differs, const char* what) {
    if (differs) context.notes.insert(what);
  };
  note(tried.lead != plain.placement.lead, kAlignment);
  note(tried.step != plain.placement.step || tried.pad != plain.placement.pad, kStrides);
  note(trial.workers != plain.workers, kLaunch);
  note(tried.in_place != plain.placement.in_place, kInPlace);
  if (!difference) return std::nullopt;
  require_repeatable(context, trial);
  return failure_from(*difference, "against a plain call, aligned and without gaps",
                      "words go to elements by address, vector width or thread, not by index");
}

Array piece_of(const Array& whole, int64_t first, const Operand& operand) {
  Array piece = whole.slice(first, element_count(operand.shape));
  piece.operand = operand;
  return piece;
}

std::optional<Failure> check_split(Context& context, Trial whole) {
  const int64_t multiple = context.info().promises.split_multiple;
  whole.inputs = Inputs::ones;
  // The cut is across the first axis, after a whole number of rows.
  const int64_t rows = whole.shape.front();
  const int64_t row_size = rows == 0 ? 0 : whole.size() / rows;
  Trial head = whole;
  Trial tail = whole;
  head.shape.front() = 0;
  int64_t middle = rows / 2;
  if (!takes(context.target, whole.shape)) throw Declined("it does not support that size");
  if (whole.shape.size() == 1 && middle > 0) middle = nearest_taken_size(context.target, middle);
  for (int64_t cut = middle; cut < rows && head.shape.front() == 0; ++cut) {
    head.shape.front() = cut;
    tail.shape.front() = rows - cut;
    const Shapes& shapes = context.info().shapes;
    if (multiple == 0 || cut * row_size % multiple != 0 || !shapes.allows(head.shape) ||
        !shapes.allows(tail.shape)) {
      head.shape.front() = 0;
    }
  }
  if (head.size() == 0) throw NotCovered("that shape cannot be split as promised");

  Rig first(context.target, head);
  Rig second(context.target, tail);
  // An input that is made for the call's size has to be cut too.
  Rig uncut(context.target, whole);
  for (size_t i = 0; i < uncut.inputs().size(); ++i) {
    const Array& input = uncut.inputs()[i];
    const int64_t cut = first.inputs()[i].size();
    if (cut + second.inputs()[i].size() != input.size()) continue;
    first.replace_input(i, piece_of(input, 0, first.inputs()[i].operand));
    second.replace_input(i, piece_of(input, cut, second.inputs()[i].operand));
  }
  const auto state = first.start();
  first.run(*state);
  second.run(*state);
  uncut.run(*uncut.start());
  const std::vector<Array> expected = uncut.outputs();
  std::vector<Array> joined = expected;
  for (size_t i = 0; i < joined.size(); ++i) {
    Bytes bytes = first.output(i).bytes;
    const Bytes& rest = second.output(i).bytes;
    bytes.insert(bytes.end(), rest.begin(), rest.end());
    // An output that does not span the first axis cannot be joined.
    if (bytes.size() == joined[i].bytes.size()) joined[i].bytes = std::move(bytes);
  }
  context.notes.insert(kSplitting);
  const auto difference = first_difference(expected, joined);
  if (!difference) return std::nullopt;
  require_repeatable(context, whole);
  return failure_from(
      *difference, cat("as two calls of ", head.size(), " and ", tail.size(), " elements"),
      "the layout depends on the size of the call, or a call reserves more than it uses");
}

std::optional<Failure> check_replicas(Context& context, const Trial& trial) {
  const std::vector<Array> outputs = evaluate(context.target, trial).outputs;
  bool has_replicas = false;
  for (const auto& [output, axes] : context.info().equal_axes) {
    const Array& actual = outputs.at(output);
    has_replicas |= first_along(actual, axes).size() < actual.size();
    if (const auto difference = first_difference(spread_along(actual, axes), actual)) {
      return failure_from(*difference, cat("against index 0 along axis ", join(axes)),
                          "a rank, a device or a thread's index reaches the seed or the offset");
    }
  }
  if (!has_replicas) throw DoesNotApply("there are too few elements to compare");
  return std::nullopt;
}

std::optional<Failure> check(Context& context, const Trial& trial) {
  const auto noting = [&](const char* promise, std::optional<Failure> failure) {
    context.notes.insert(promise);
    return failure;
  };
  const Kind kind = trial.experiment.kind;
  if (kind == Kind::replicas) return noting(kReplicas, check_replicas(context, trial));
  if (kind == Kind::rows) return noting(kRows, check_batches(context, trial));
  if (kind == Kind::other_gpu) return noting(kOtherGpus, check_other_gpu(context, trial));
  return kind == Kind::split ? check_split(context, trial) : check_placement(context, trial);
}

bool is_on_gpu(const Context& context) { return context.target.backend == Backend::cuda; }

std::vector<Trial> plan(Context& context) {
  const SubjectInfo& info = context.info();
  const Invariances& promises = info.promises;
  TrialPlanner planner(context);
  std::vector<Trial> trials;
  const bool is_tuned = context.target.backend != Backend::reference;
  for (Trial trial :
       planner.varied(planner.small_sizes() + (is_tuned ? Sizes{(1 << 17) + 3} : Sizes{}) +
                      planner.large_sizes(8))) {
    if (!promises.strides && info.shapes.any_rank) trial.shape = {trial.size()};
    if (promises.split_multiple > 0 && trial.shape.front() > 2 * promises.split_multiple) {
      trials.push_back(trial);
      trials.back().experiment.kind = Kind::split;
    }
    if (!info.equal_axes.empty()) {
      trials.push_back(trial);
      trials.back().experiment.kind = Kind::replicas;
    }
    for (int attempt = 0; attempt < 2; ++attempt) {
      planner.place(trial, promises);
      if (plainest(info, trial) != trial) trials.push_back(trial);
    }
  }
  // The sweep may have no size that is long enough to split.
  if (promises.split_multiple > 0 && promises.split_multiple <= 1 << 22) {
    trials.push_back(planner.plain(std::max<int64_t>(4096 / promises.split_multiple, 2) * 2 *
                                   promises.split_multiple));
    trials.back().experiment.kind = Kind::split;
  }
  if (info.per_row) std::ranges::copy(batch_trials(context, planner), std::back_inserter(trials));
  if (info.same_on_every_gpu && is_on_gpu(context))
    std::ranges::copy(other_gpu_trials(context, planner), std::back_inserter(trials));
  drop_repeats(trials);
  return trials;
}

/// Those that trials can check.
std::vector<std::string> promised(const Context& context) {
  const SubjectInfo& info = context.info();
  const Invariances& promises = info.promises;
  std::vector<std::string> names;
  if (promises.alignment) names.emplace_back(kAlignment);
  if (promises.strides) names.emplace_back(kStrides);
  if (promises.launch) names.emplace_back(kLaunch);
  if (promises.in_place) names.emplace_back(kInPlace);
  if (promises.split_multiple > 0) names.emplace_back(kSplitting);
  if (!info.equal_axes.empty()) names.emplace_back(kReplicas);
  if (info.per_row) names.emplace_back(kRows);
  if (info.same_on_every_gpu && is_on_gpu(context)) names.emplace_back(kOtherGpus);
  return names;
}

std::string unchecked_text(const SubjectInfo& info) {
  return cat("not checked: ", join(info.unchecked_promises));
}

void require(Context& context) {
  const SubjectInfo& info = context.info();
  if (!promised(context).empty()) return;
  if (info.unchecked_promises.empty()) throw DoesNotApply("it promises no invariance");
  throw NotCovered(unchecked_text(info));
}

void conclude(Context& context) {
  const SubjectInfo& info = context.info();
  if (!info.unchecked_promises.empty()) context.notes.insert(unchecked_text(info));
  std::vector<std::string> left = promised(context);
  std::erase_if(left, [&](const std::string& name) { return context.notes.contains(name); });
  if (!left.empty()) throw NotCovered(cat("no trial could check its promise of ", join(left)));
}

}  // namespace

Contract invariance_contract() {
  return {.name = "invariance",
          .holds_when =
              "output does not depend on placement, launch, batch, replica or GPU, as declared",
          .scope = Scope::every_backend,
          .experiments = {Kind::split, Kind::replicas, Kind::rows, Kind::other_gpu},
          .require = require,
          .plan = plan,
          .check = check,
          .conclude = conclude,
          .weight = 2};
}

}  // namespace rngcheck::contracts
