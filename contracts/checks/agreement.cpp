#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <vector>

#include "contracts/laws/rounding.hpp"
#include "contracts/planning/seeking.hpp"
#include "contracts/planning/trial_planner.hpp"

namespace rngcheck::contracts {
namespace {

/// A mask is the same mask as u8 or as floats.
Array converted(const Array& array, DType dtype) {
  Array result({array.operand.name, dtype, array.operand.shape});
  for (int64_t i = 0, size = array.size(); i < size; ++i) result.set_value(i, array.value(i));
  return result;
}

/// The other side's outcome. A model of rounding gets the very input that the subject has.
Outcome expected_of(Context& context, const Trial& trial, const Counterpart& other) {
  const Subject& subject = context.subject();
  const Target target = context.target.beside(*other.subject, other.backend);
  Trial modelled = trial;
  // The earlier calls have the sizes that the subject takes, though a model takes any.
  if (other.subject != &subject) {
    for (int64_t& n : modelled.earlier) n = resized(subject, trial, n).size();
  }
  // A subject that is given no input is held to the model on ones.
  if (subject.signature(trial).inputs.empty()) modelled.inputs = Inputs::ones;
  if (other.subject == &subject ||
      rounded_input(other.subject->expectation({.shape = {1}})) == nullptr)
    return evaluate(target, modelled);

  const Expected law = subject.expectation(trial);
  const Array* const input = rounded_input(law);
  if (input == nullptr || input->dtype() != DType::f32) {
    throw NotCovered(cat(other.name, " needs an input 0 of f32, and 'rounding' as ",
                         context.spelling.of("expect")));
  }
  modelled.shape = input->operand.shape;
  Rig rig(target, modelled);
  rig.replace_input(0, *input);
  const auto state = rig.start();
  rig.run(*state);
  return {rig.outputs(), state->offset()};
}

std::optional<Failure> compare_with(Context& context, const Trial& trial,
                                    const Counterpart& other) {
  const bool is_model = other.subject != &context.subject();
  const Outcome actual = evaluate(context.target, trial);
  Outcome expected = expected_of(context, trial, other);
  if (is_model) {
    expected.outputs.resize(1);
    Array& model = expected.outputs.front();
    if (model.dtype() == DType::u8) model = converted(model, actual.outputs.front().dtype());
  }

  // A declared bound is between the GPU and the host, or between a kernel and its twin.
  const bool one_on_gpu =
      (context.target.backend == Backend::cuda) != (other.backend == Backend::cuda);
  const bool is_twin = !is_model && context.target.backend == context.info().backends.front();
  const auto bound = one_on_gpu || is_twin ? other.subject->tolerance(trial.setting) : std::nullopt;
  if (trial.setting.params == context.info().settings.front().params) {
    context.notes.insert(
        cat(bound ? cat("within ", describe(*bound), " of ") : "the same bits as ", other.name));
  }
  if (const auto difference = first_difference(expected.outputs, actual.outputs, bound)) {
    return failure_from(
        *difference, cat("against ", other.name),
        "words go to other elements, or the arithmetic rounds or fuses differently");
  }
  if (expected.offset_after && actual.offset_after &&
      expected.offset_after != actual.offset_after) {
    return Failure{cat("the offset afterwards is ", *actual.offset_after, ", but ",
                       *expected.offset_after, " with ", other.name),
                   "the two reserve different amounts"};
  }
  return std::nullopt;
}

std::optional<Failure> check(Context& context, const Trial& trial) {
  for (const Counterpart& other : context.subject().counterparts(context.target.backend)) {
    if (auto failure = compare_with(context, trial, other)) return failure;
  }
  return std::nullopt;
}

/// A GPU may step through in a moment what takes its counterpart minutes.
bool all_seek_far(Context& context) {
  if (seek_obstacle(context, context.target)) return false;
  return std::ranges::none_of(
      context.subject().counterparts(context.target.backend), [&](const Counterpart& other) {
        return seek_obstacle(context, context.target.beside(*other.subject, other.backend))
            .has_value();
      });
}

std::vector<Trial> plan(Context& context) {
  const SubjectInfo& info = context.info();
  TrialPlanner planner(context);
  std::vector<Trial> trials =
      planner.varied(planner.small_sizes() + Sizes{(1 << 17) + 3} + planner.large_sizes(4));
  const bool is_own_reference = info.backends.front() == Backend::reference;
  const bool far_offsets = all_seek_far(context);
  for (size_t i = 0; i < trials.size(); ++i) {
    Trial& trial = trials[i];
    planner.place(trial, info.accepts);
    // A wrong increment should show as that, not as an offset that the other side refuses.
    if (i < 2) trial.offset = 0;
    // A user's twin owes no particular NaN.
    if (is_own_reference && i % 2 == 0) trial.inputs = Inputs::edges;
    if (i % 3 == 2) trial.earlier = {static_cast<int64_t>(1 + planner.random() % 3000)};
    if (far_offsets && i % 8 == 5)
      trial.offset = planner.reachable((uint64_t{1} << (31 + i / 8 % 4)) - 4);
  }
  for (const int64_t n : info.edge_sizes) {
    trials.push_back(planner.plain(n));
    trials.back().setting = info.edge_setting;
  }
  // `range` runs on one back end, so its verdict carries over only if they agree on its seeds too.
  if (info.is_random) {
    const int64_t base = planner.informative_size(info.observed.front().output);
    const Sizes sizes = context.effort == Effort::quick ? Sizes{3, base} : Sizes{1, 3, base};
    for (const Setting& setting : info.settings)
      std::ranges::copy(planner.extreme(setting, sizes), std::back_inserter(trials));
  }
  return trials;
}

void require(Context& context) {
  if (context.subject().counterparts(context.target.backend).empty()) {
    throw DoesNotApply(cat("it has one back end, and no ", context.info().twin_name, " or ",
                           context.spelling.of("like"), " to be held to"));
  }
}

}  // namespace

Contract agreement_contract() {
  return {.name = "agreement",
          .holds_when = "all back ends give the same bits, or stay within a declared bound",
          .scope = Scope::compared_backends,
          .require = require,
          .plan = plan,
          .check = check,
          .weight = 2};
}

}  // namespace rngcheck::contracts
