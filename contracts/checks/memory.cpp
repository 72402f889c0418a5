#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "contracts/checks/requirements.hpp"
#include "contracts/checks/unwritten.hpp"
#include "contracts/planning/trial_planner.hpp"

namespace rngcheck::contracts {
namespace {

std::optional<Failure> check_surroundings(const GuardedBuffer& buffer, const Operand& operand,
                                          uint8_t poison) {
  const auto stray = buffer.find_stray(poison);
  if (!stray) return std::nullopt;
  const int64_t size = buffer.tensor().size();
  return failure_from(
      difference_at(cat("the memory at ", operand.name, " + ", stray->position), stray->position,
                    operand.dtype, repeated(poison, operand.dtype), stray->bits),
      cat("it writes outside the ", size, " elements of ", operand.name),
      buffer.tensor().is_dense() ? "a vector store or a rounded-up grid with no bounds check"
                                 : "the strides are ignored");
}

std::optional<Failure> check_nothing_else_is_written(Rig& rig, const Signature& signature,
                                                     uint8_t poison) {
  for (size_t i = 0; i < signature.outputs.size(); ++i) {
    if (auto failure = check_surroundings(*rig.output_buffers()[i], signature.outputs[i], poison))
      return failure;
  }
  for (size_t i = rig.trial().placement.in_place ? 1 : 0; i < signature.inputs.size(); ++i) {
    GuardedBuffer& buffer = *rig.input_buffers()[i];
    if (auto failure = check_surroundings(buffer, signature.inputs[i], poison)) return failure;
    if (const auto difference = first_difference(rig.inputs()[i], buffer.read())) {
      return failure_from(*difference, "it changes an input", "an input is used as scratch space");
    }
  }
  return std::nullopt;
}

std::optional<Failure> check_held_inputs(Context& context, const Trial& trial) {
  context.notes.insert("its inputs are unchanged; its outputs are its own, and cannot be guarded");
  Rig rig(context.target, trial);
  const auto state = rig.start();
  std::optional<Difference> difference;
  rig.watch([&] { difference = context.subject().changed_input(*state, trial); });
  if (!difference) return std::nullopt;
  return failure_from(*difference, "it changes an input",
                      "an operation works in place; if that is meant, copy the input first");
}

std::optional<Failure> check(Context& context, const Trial& trial) {
  if (context.info().allocates_outputs) {
    if (auto failure = find_stale_memory(context.target, trial)) return failure;
    if (context.info().holds_inputs) return check_held_inputs(context, trial);
    throw DoesNotApply("it allocates its own outputs, so they cannot be poisoned or guarded");
  }
  const Signature signature = context.subject().signature(trial);
  Rig rig(context.target, trial);
  std::array<KeptOutputs, 2> outputs;
  for (size_t round = 0; round < kPoisons.size(); ++round) {
    const auto state = rig.start();
    rig.poison(kPoisons[round]);
    rig.run(*state, kPoisons[round]);
    if (auto failure = check_nothing_else_is_written(rig, signature, kPoisons[round]))
      return failure;
    outputs[round] = rig.keep();
  }
  if (auto failure = find_unwritten(outputs[0], outputs[1])) return failure;
  const auto difference = first_difference(outputs[0], outputs[1]);
  if (!difference) return std::nullopt;
  require_repeatable(context, trial);
  return failure_from(*difference, "with another poison in the output and around the inputs",
                      "the kernel reads its output, or past the end of an input");
}

std::vector<Trial> plan(Context& context) {
  TrialPlanner planner(context);
  const bool is_tuned = context.target.backend != Backend::reference;
  std::vector<Trial> trials =
      planner.varied(planner.small_sizes() + (is_tuned ? Sizes{(1 << 17) + 3} : Sizes{}) +
                     planner.large_sizes(context.info().allocates_outputs ? 12 : 2));
  for (size_t i = 0, count = trials.size(); i < count; ++i) {
    Trial placed = trials[i];
    planner.place(placed, context.info().accepts);
    if (placed != trials[i] && placed.size() < 1 << 18) trials.push_back(placed);
  }
  std::ranges::stable_sort(trials, {}, &Trial::size);
  return trials;
}

}  // namespace

Contract memory_contract() {
  return {.name = "memory",
          .holds_when = "every output element is written, nothing else is, inputs are unchanged",
          .scope = Scope::every_backend,
          .plan = plan,
          .check = check,
          .weight = 2,
          .wants_fresh_memory = true};
}

}  // namespace rngcheck::contracts
