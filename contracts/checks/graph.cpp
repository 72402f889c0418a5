#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>
#include "contracts/checks/requirements.hpp"
#include "contracts/planning/trial_planner.hpp"
#include "rngcheck/cuda.hpp"

namespace rngcheck::contracts {
namespace {

/// Returns what queues a replay.
std::function<void()> capture(const Subject& subject, Rig& rig, State& state) {
  if (auto own = subject.capture(state, rig.invocation())) return own;
  const auto graph =
      std::make_shared<cuda::Handle>(cuda::capture(rig.stream(), [&] { rig.queue(state); }));
  return [graph, &rig] { cuda::replay(*graph, rig.stream()); };
}

std::optional<Failure> check(Context& context, const Trial& trial) {
  constexpr int kReplays = 4;
  constexpr int kReseededAt = 3;
  Rig eager(context.target, trial);
  Rig captured(context.target, trial);
  const auto eager_state = eager.start();
  const auto state = captured.start();
  // Whatever a first call sets up, it may do outside the capture.
  eager.run(*eager.start());
  const bool is_fresh = state->move_to_device();

  std::function<void()> queue_replay;
  std::string error;
  captured.watch([&] {
    try {
      queue_replay = capture(context.subject(), captured, *state);
    } catch (const Error& refusal) {
      error = refusal.what();
    }
  });
  context.notes.insert(is_fresh ? "replays equal eager calls"
                                : "capture only: it takes its state by value");
  if (!queue_replay) {
    return Failure{cat("it cannot be captured: ", error),
                   "the call synchronises, allocates, or uses another stream"};
  }

  for (int replay = 0; replay < kReplays; ++replay) {
    if (is_fresh && replay == kReseededAt) {
      eager_state->seed(~trial.seed, trial.subsequence);
      state->seed(~trial.seed, trial.subsequence);
    }
    if (is_fresh || replay == 0) eager.run(*eager_state, 0xA5);
    captured.poison(0xA5);
    captured.watch([&] {
      state->before_replay(trial, captured.stream());
      queue_replay();
    });
    if (const auto difference = captured.difference_from(eager.keep())) {
      require_repeatable(context, trial);
      const char* cause = "the offset is frozen in the graph";
      if (replay == 0 || !is_fresh)
        cause = "some work goes to another stream, and so is not in the graph";
      if (replay == kReseededAt && is_fresh) cause = "the seed is frozen in the graph";
      return failure_from(
          *difference,
          cat("replay ", replay + 1, replay == kReseededAt && is_fresh ? ", after a new seed," : "",
              " against the eager call"),
          cause);
    }
  }
  return std::nullopt;
}

std::vector<Trial> plan(Context& context) {
  TrialPlanner planner(context);
  if (context.effort == Effort::quick) return planner.varied({1027, 4096});
  return planner.varied({7, 64, 1027, 4096, 65537, 1 << 20});
}

void require(Context& context) {
  if (!context.info().capturable) throw DoesNotApply("its state is kept on the host");
  if (!context.info().why_no_graph.empty()) throw DoesNotApply(context.info().why_no_graph);
}

}  // namespace

Contract graph_contract() {
  return {.name = "graph",
          .holds_when = "it can be captured, and replays draw what eager calls would",
          .scope = Scope::gpu,
          .require = require,
          .plan = plan,
          .check = check,
          .shrinks = false};
}

}  // namespace rngcheck::contracts
