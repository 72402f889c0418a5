#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "contracts/calling/rig.hpp"
#include "contracts/golden/libm.hpp"
#include "contracts/golden/standard_cases.hpp"
#include "contracts/golden/store.hpp"
#include "contracts/model/contract.hpp"
#include "contracts/support/sha256.hpp"
#include "rngcheck/cuda.hpp"

namespace rngcheck::contracts {
namespace {

std::optional<Failure> compare_output(const Array& output, const Digest& pinned, int64_t first,
                                      const std::optional<Tolerance>& bound,
                                      std::string_view holder) {
  for (const auto& [index, hex] : pinned.samples) {
    if (index < first || index - first >= output.size() ||
        std::ssize(hex) != 2 * size_of(output.dtype())) {
      return Failure{cat(holder, " samples element ", index, " as 0x", hex,
                         ", which does not fit the ", output.size(), " elements of ",
                         output.dtype())};
    }
    const uint64_t expected = parse_unsigned(cat("0x", hex), "a sample");
    const uint64_t actual = output.bits(index - first);
    if (!agree(output.dtype(), expected, actual, bound)) {
      const std::string name =
          first == 0 ? output.element_name(index) : cat(output.operand.name, '[', index, ']');
      return failure_from(difference_at(name, index, output.dtype(), expected, actual),
                          cat("against ", holder), "");
    }
  }
  if (bound || pinned.sha256.empty()) return std::nullopt;
  const std::string hash = sha256(output.bytes);
  if (hash == pinned.sha256) return std::nullopt;
  return Failure{cat("the sampled elements match ", holder, ", but the SHA-256 of ",
                     output.operand.name, " is ", hash, ", expected ", pinned.sha256)};
}

/// Nothing if this back end must give the case's own bits.
std::optional<Tolerance> bound_for(Context& context, const GoldenCase& pinned) {
  // Upstream's values are a GPU's, unless this is the profile of a CPU's stream.
  const SubjectInfo& info = context.info();
  const bool models_a_cpu =
      info.backends.front() == Backend::reference && !info.settings.front().geometry;
  const Backend origin =
      pinned.recorded_from.empty() || models_a_cpu ? info.backends.front() : Backend::cuda;
  std::optional<Tolerance> bound;
  if (context.target.backend != origin) bound = context.subject().tolerance(pinned.trial.setting);
  if (bound) context.notes.insert("some by their samples alone, within the declared bound");
  if (pinned.within > 0) {
    bound = bound.value_or(Tolerance{});
    bound->absolute += pinned.within;
  }
  return bound;
}

std::optional<Failure> compare(const GoldenCase& pinned, const Outcome& outcome,
                               const std::optional<Tolerance>& bound) {
  const std::string holder =
      pinned.recorded_from.empty() ? "the store" : cat("the record of ", pinned.recorded_from);
  if (pinned.outputs.size() > outcome.outputs.size() ||
      (pinned.recorded_from.empty() && pinned.outputs.size() != outcome.outputs.size())) {
    return Failure{cat("it has ", outcome.outputs.size(), " outputs, but ", holder, " has ",
                       pinned.outputs.size())};
  }
  for (size_t i = 0; i < pinned.outputs.size(); ++i) {
    const int64_t first = pinned.trial.part ? pinned.trial.part->first : 0;
    if (auto failure = compare_output(outcome.outputs[i], pinned.outputs[i], first, bound, holder))
      return failure;
  }
  if (pinned.offset_after && pinned.offset_after != outcome.offset_after) {
    return Failure{cat("the offset afterwards is ",
                       outcome.offset_after ? cat(*outcome.offset_after) : "missing", ", but ",
                       holder, " has ", *pinned.offset_after)};
  }
  return std::nullopt;
}

std::optional<Failure> find_change(Context& context, const Trial& trial,
                                   const std::vector<const GoldenCase*>& cases) {
  if (!context.info().widest_shapes().allows(trial.shape)) {
    return Failure{"the store has this case, but the subject no longer takes its shape"};
  }
  Outcome outcome;
  try {
    outcome = evaluate_case(context.target, trial);
  } catch (const NotCovered& declined) {
    return Failure{cat("the store has this case, but ", declined.what())};
  }
  bool is_undecided = false;
  for (const GoldenCase* pinned : cases) {
    auto failure = compare(*pinned, outcome, bound_for(context, *pinned));
    if (!failure) continue;
    if (!context.info().follows_libm || has_recorded_log()) return failure;
    // The framework itself would give other last bits here, but nothing else may differ.
    constexpr Tolerance kLastBits{.absolute = 1e-14, .ulps = 4};
    if (compare(*pinned, outcome, kLastBits)) return failure;
    is_undecided = true;
  }
  if (is_undecided)
    throw NotCovered("its last bits follow the C library, whose log is not the recorded one");
  return std::nullopt;
}

std::optional<Failure> check(Context& context, const Trial& trial) {
  const std::vector<const GoldenCase*> cases = context.store->find(context.info().name, trial);
  if (cases.empty()) {
    return Failure{"the store is missing this case",
                   cat("a new subject, size or GPU; ", context.spelling.of("update"), " adds it")};
  }
  std::optional<Failure> failure = find_change(context, trial, cases);
  if (failure) {
    failure->cause = cat("the stream has changed; if that is meant, ",
                         context.spelling.of("forced_update"), " accepts it");
  }
  return failure;
}

std::vector<Trial> plan(Context& context) {
  std::vector<Trial> trials = pinned_trials(context.subject(), *context.store);
  if (context.store->is_complete()) {
    for (Trial& trial : missing_trials(context.target, *context.store))
      trials.push_back(std::move(trial));
  }
  if (trials.empty() && context.store->is_complete())
    throw NotCovered("the store has no case of it, and it declines every size that was tried");
  if (trials.empty()) throw DoesNotApply("nothing was recorded for it");
  std::ranges::stable_sort(trials, {}, &Trial::size);
  return trials;
}

void require(Context& context) {
  if (context.store == nullptr)
    throw DoesNotApply(cat("no golden store was given (", context.spelling.of("store"), ')'));
  // Its cases are kept by GPU, so without one even a twin has none to be held to.
  if (context.info().bound_to_gpu) cuda::require_device(0);
}

}  // namespace

Contract golden_contract() {
  return {.name = "golden",
          .holds_when = "outputs equal the store's",
          .scope = Scope::every_backend,
          .require = require,
          .plan = plan,
          .check = check,
          .shrinks = false,
          .has_fixed_plan = true};
}

}  // namespace rngcheck::contracts
