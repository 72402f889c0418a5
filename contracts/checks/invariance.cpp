#include "contracts/checks/requirements.hpp"
#include "contracts/planning/trial_planner.hpp"

namespace rngcheck::contracts {
namespace {

using Kind = Experiment::Kind;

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
  const auto difference = first_difference(evaluate(context.target, plain).outputs,
                                           evaluate(context.target, trial).outputs);
  if (!difference) return std::nullopt;
  require_repeatable(context, trial);
  return failure_from(*difference, "against a plain call, aligned and without gaps",
                      "words go to elements by address, vector width or thread, not by index");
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
  for (int64_t cut = rows / 2; cut < rows && head.shape.front() == 0; ++cut) {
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
  const auto state = first.start();
  first.run(*state);
  second.run(*state);
  const Outcome expected = evaluate(context.target, whole);
  std::vector<Array> joined = expected.outputs;
  for (size_t i = 0; i < joined.size(); ++i) {
    Bytes bytes = first.output(i).bytes;
    const Bytes& rest = second.output(i).bytes;
    bytes.insert(bytes.end(), rest.begin(), rest.end());
    // An output that does not span the first axis cannot be joined.
    if (bytes.size() == joined[i].bytes.size()) joined[i].bytes = std::move(bytes);
  }
  const auto difference = first_difference(expected.outputs, joined);
  if (!difference) return std::nullopt;
  require_repeatable(context, whole);
  return failure_from(
      *difference, cat("as two calls of ", head.size(), " and ", tail.size(), " elements"),
      "the layout depends on the size of the call, or a call reserves more than it uses");
}

std::optional<Failure> check(Context& context, const Trial& trial) {
  return trial.experiment.kind == Kind::split ? check_split(context, trial)
                                              : check_placement(context, trial);
}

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
    for (int attempt = 0; attempt < 2; ++attempt) {
      planner.place(trial, promises);
      if (plainest(info, trial) != trial) trials.push_back(trial);
    }
  }
  drop_repeats(trials);
  const auto note = [&](bool promised, const char* what) {
    if (promised) context.notes.insert(what);
  };
  note(promises.alignment, "alignment");
  note(promises.strides, "strides");
  note(promises.launch, "launch shape");
  note(promises.in_place, "in place");
  note(promises.split_multiple > 0, "splitting");
  return trials;
}

void require(Context& context) {
  const Invariances& promises = context.info().promises;
  if (!promises.alignment && !promises.strides && !promises.launch && !promises.in_place &&
      promises.split_multiple == 0) {
    throw NotCovered("it promises no invariance");
  }
}

}  // namespace

Contract invariance_contract() {
  return {.name = "invariance",
          .holds_when =
              "output does not depend on alignment, strides, launch or splitting, as declared",
          .scope = Scope::every_backend,
          .experiments = {Kind::split},
          .require = require,
          .plan = plan,
          .check = check,
          .weight = 2};
}

}  // namespace rngcheck::contracts
