#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>
#include "contracts/checks/requirements.hpp"
#include "contracts/planning/trial_planner.hpp"
#include "contracts/support/files.hpp"
#include "rngcheck/cuda.hpp"

namespace rngcheck::contracts {
namespace {

using Kind = Experiment::Kind;

constexpr const char* kCause =
    "part of the state is not saved, such as a cached value or a position";

Bytes through_a_file(const Bytes& bytes) {
  const TemporaryFolder folder;
  const auto path = folder.path() / "state";
  write_file(path, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  const std::string text = read_file(path);
  const auto read = std::as_bytes(std::span(text));
  return {read.begin(), read.end()};
}

std::optional<Failure> check(Context& context, const Trial& trial) {
  if (context.info().state_is_ours) {
    context.notes.insert(
        "the state is ours, a seed and an offset: no save or restore of yours ran");
  }
  Rig rig(context.target, trial);
  const auto state = rig.start();
  const Bytes saved = state->save();
  rig.run(*state);
  const std::vector<Array> expected = rig.outputs();

  std::optional<Failure> failure;
  const auto compare = [&](const std::vector<Array>& outputs, std::string_view situation) {
    const auto difference = failure ? std::nullopt : first_difference(expected, outputs);
    if (difference) failure = failure_from(*difference, situation, kCause);
  };
  state->restore(saved);
  rig.run(*state);
  compare(rig.outputs(), "after save, run and restore");
  compare(evaluate(context.target, trial, saved).outputs, "restored into a new state");

  if (trial.experiment.kind == Kind::travels) {
    if (context.elsewhere) {
      compare(context.elsewhere(context.target, trial, through_a_file(saved)).outputs,
              "restored from a file in another process");
    } else {
      context.notes.insert("not in another process");
    }
    for (const Backend other : context.info().backends) {
      if (other == context.target.backend || (other == Backend::cuda && cuda::why_unavailable()))
        continue;
      // That back end's own result is the measure, so that only `agreement` reports their
      // differences.
      const Target there = context.target.beside(context.subject(), other);
      const auto difference =
          first_difference(evaluate(there, trial).outputs, evaluate(there, trial, saved).outputs,
                           context.subject().tolerance(trial.setting));
      if (difference && !failure)
        failure = failure_from(*difference, cat("restored on the ", other, " back end"), kCause);
    }
  }
  if (failure) require_repeatable(context, trial);
  return failure;
}

std::vector<Trial> plan(Context& context) {
  TrialPlanner planner(context);
  std::vector<Trial> trials = planner.varied({1, 2, 3, 8, 17, 64, 1024, 1025, 4099});
  for (size_t i = 0; i < trials.size(); ++i) {
    // Odd sizes first, so that there is something left over to save.
    if (i % 3 != 2) trials[i].earlier = i % 3 == 0 ? Sizes{1} : Sizes{1027, 6};
    if (i % 4 == 0 || i + 3 == trials.size()) trials[i].experiment.kind = Kind::travels;
  }
  return trials;
}

void require(Context& context) {
  require_random(context);
  if (!context.info().can_save) throw DoesNotApply("its state cannot be saved");
}

}  // namespace

Contract restore_contract() {
  return {.name = "restore",
          .holds_when = "saved state survives bytes, a file, a process and a change of back end",
          .scope = Scope::every_backend,
          .experiments = {Kind::travels},
          .needs = {{Kind::travels}},
          .require = require,
          .plan = plan,
          .check = check};
}

}  // namespace rngcheck::contracts
