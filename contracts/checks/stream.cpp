#include <algorithm>
#include <chrono>
#include <cstddef>
#include <optional>
#include <vector>

#include "contracts/checks/requirements.hpp"
#include "contracts/device/occupy.hpp"
#include "contracts/planning/trial_planner.hpp"
#include "rngcheck/cuda.hpp"

namespace rngcheck::contracts {
namespace {

/// Long enough for the host to queue the rest and for stray work to run. Were it too short, a
/// fault could be missed, but no sound kernel could fail.
std::chrono::milliseconds delay_for(double seconds_a_call) {
  const std::chrono::duration<double> wanted(std::min(0.002 + 4 * seconds_a_call, 0.06));
  return std::chrono::ceil<std::chrono::milliseconds>(wanted);
}

enum class Held { own_stream, default_stream, every_kernel };

std::vector<Held> holds_for(const Context& context) {
  std::vector<Held> holds = {Held::own_stream, Held::default_stream};
  // We cannot dirty an output that the subject makes itself, so work on a stream of its own shows
  // only if it comes late.
  if (context.info().allocates_outputs && context.target.handling.judges_on_gpu)
    holds.push_back(Held::every_kernel);
  return holds;
}

/// Makes the inputs, dirties the outputs, calls the subject and copies the outputs away, all
/// on the call's stream and without waiting, while something is held back.
KeptOutputs run_against_delay(Context& context, const Trial& trial, Held held) {
  Rig rig(context.target, trial);
  // Memory that the subject recycles must not hold the right answer already.
  const auto other = rig.start(~trial.seed);
  rig.watch([&] { rig.queue(*other); });
  rig.poison(0);
  const auto state = rig.start();
  const Signature signature = context.subject().signature(trial);
  const auto buffers_for = [&](const std::vector<Operand>& operands) {
    std::vector<GuardedBuffer> buffers;
    buffers.reserve(operands.size());
    for (const Operand& operand : operands)
      buffers.emplace_back(operand, trial.placement, Backend::cuda, rig.stream(),
                           context.target.handling);
    return buffers;
  };
  std::vector<GuardedBuffer> sources = buffers_for(signature.inputs);
  std::vector<GuardedBuffer> snapshots = buffers_for(signature.outputs);
  for (size_t i = 0; i < sources.size(); ++i) {
    sources[i].queue_copy_from(*rig.input_buffers()[i]);
    rig.input_buffers()[i]->fill(0);
  }

  const cuda::Handle aside = cuda::make_stream(0);
  rig.watch([&] {
    const std::chrono::milliseconds delay = delay_for(rig.fastest_call());
    if (held == Held::every_kernel) {
      device::occupy(aside.get(), delay);
    } else {
      cuda::delay(held == Held::own_stream ? rig.stream() : nullptr, delay);
      for (const auto& buffer : rig.output_buffers()) buffer->fill(0xA5);
    }
    for (size_t i = 0; i < sources.size(); ++i) rig.input_buffers()[i]->queue_copy_from(sources[i]);
    rig.queue(*state);
    for (size_t i = 0; i < snapshots.size(); ++i)
      snapshots[i].queue_copy_from(*rig.output_buffers()[i]);
  });
  KeptOutputs outputs;
  outputs.reserve(snapshots.size());
  for (GuardedBuffer& snapshot : snapshots) outputs.emplace_back(snapshot.view());
  return outputs;
}

std::optional<Failure> check(Context& context, const Trial& trial) {
  Rig rig(context.target, trial);
  rig.run(*rig.start(), 0xA5);
  const KeptOutputs expected = rig.keep();
  for (const Held held : holds_for(context)) {
    const auto difference = first_difference(expected, run_against_delay(context, trial, held));
    if (!difference) continue;
    require_repeatable(context, trial);
    return failure_from(*difference,
                        held == Held::own_stream
                            ? "its work does not wait for what the stream holds"
                            : "the stream does not wait for its work",
                        "a launch, copy or memset goes to the default stream or to one of its own");
  }
  return std::nullopt;
}

std::vector<Trial> plan(Context& context) {
  TrialPlanner planner(context);
  if (context.effort == Effort::quick) return planner.varied({1027, 4096});
  return planner.varied({1, 7, 64, 1027, 4096, 65537, 1 << 20, (1 << 22) + 3});
}

}  // namespace

Contract stream_contract() {
  return {.name = "stream",
          .holds_when = "all device work is ordered on the stream it was given",
          .scope = Scope::gpu,
          .plan = plan,
          .check = check,
          .shrinks = false};
}

}  // namespace rngcheck::contracts
