#include "contracts/run/diagnosis.hpp"

#include <algorithm>
#include <cstdint>
#include <new>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "contracts/calling/heartbeat.hpp"
#include "contracts/calling/rig.hpp"
#include "contracts/checks/unwritten.hpp"
#include "contracts/golden/standard_cases.hpp"
#include "contracts/planning/taken_sizes.hpp"
#include "contracts/run/shrink.hpp"

namespace rngcheck::contracts {
namespace {

constexpr double kShrinkSeconds = 3;
/// Once a failure is established, steps that only describe it better may take this risk.
constexpr double kLenientAlpha = 1e-3;
/// With fewer elements a picture has a bar or two, and with the second it is worth a look.
constexpr int64_t kLeastPictured = 4;
constexpr int64_t kWellPictured = 32;

/// The trial's failure, if it is of the same kind as `known`.
std::optional<Failure> fails_alike(const Contract& contract, Context& context, const Trial& trial,
                                   const Failure& known) {
  try {
    auto failure = check_trial(contract, context, trial);
    return failure && failure->is_fault == known.is_fault ? failure : std::nullopt;
  } catch (const NotCovered&) {
    return std::nullopt;
  } catch (const OutOfTime&) {
    return std::nullopt;
  }
}

/// With `more` added to the first extent, which keeps the remainders that a fault may need.
Trial lengthened(const Context& context, Trial trial, int64_t more) {
  trial.shape.front() = context.info().shapes.axis(0).fit(trial.shape.front() + more);
  return trial;
}

}  // namespace

Failure fault_of(const Error& error) {
  return {.seen = error.what(),
          .cause = "an error of the subject's own, on input that it should take",
          .is_fault = true};
}

std::optional<Failure> check_trial(const Contract& contract, Context& context, const Trial& trial) {
  announce_trial(&trial);
  try {
    return contract.check(context, trial);
  } catch (const SubjectFault& error) {
    return fault_of(error);
  } catch (const CaseTooLarge&) {
    throw;
  } catch (const InvalidArgument& error) {
    return fault_of(error);
  } catch (const std::bad_alloc&) {
    throw TooLittleMemory();
  }
}

Finding shrunk(const Contract& contract, Context context, Finding finding) {
  if (const std::optional<Trial> culprit = finding.failure.culprit) {
    if (auto failure = fails_alike(contract, context, *culprit, finding.failure))
      finding = {*culprit, std::move(*failure)};
  }
  if (!contract.shrinks || finding.failure.is_final) return finding;
  const int64_t least = contract.draws_pictures && !finding.failure.is_fault ? kLeastPictured : 0;
  for (const int64_t more : {4, 8}) {
    if (finding.trial.size() >= least) break;
    const Trial longer = lengthened(context, finding.trial, more);
    if (auto failure = fails_alike(contract, context, longer, finding.failure))
      finding = {longer, std::move(*failure)};
  }

  const double strict = std::exchange(context.alpha, kLenientAlpha);
  const int64_t floor = std::min(least, finding.trial.size());
  const double seconds = std::min(kShrinkSeconds, context.target.deadline.seconds_left() / 2);
  std::vector<Trial> steps;
  shrink(finding.trial, context.info().shapes, seconds, [&](const Trial& trial) {
    const bool fails =
        trial.size() >= floor && fails_alike(contract, context, trial, finding.failure).has_value();
    if (fails) steps.push_back(trial);
    return fails;
  });
  // What is reported has failed at full strictness, so that it replays.
  context.alpha = strict;
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    if (auto failure = fails_alike(contract, context, *step, finding.failure))
      return {*step, std::move(*failure)};
  }
  return finding;
}

void explain(const Contract& contract, Context& context, Finding& finding) {
  auto& [trial, failure] = finding;
  if (failure.is_fault) return;
  context.alpha = kLenientAlpha;
  announce_trial(&trial);
  try {
    if (contract.elaborate != nullptr) contract.elaborate(context, trial, failure);
    if (contract.elaborate != nullptr && failure.picture && trial.size() < kWellPictured) {
      const Trial longer = lengthened(context, trial, kWellPictured);
      if (auto there = fails_alike(contract, context, longer, failure)) {
        contract.elaborate(context, longer, *there);
        failure.picture = there->picture.value_or(*failure.picture);
        failure.picture->title += cat(", at n = ", longer.size());
      }
    }
    if (context.info().allocates_outputs && trial.size() < 1 << 24 &&
        contract.name != std::string_view("memory"))
      failure.cause = stale_memory_cause(context.target, trial).value_or(failure.cause);
  } catch (const NotCovered& reason) {
    context.notes.insert(cat("not explained further: ", reason.what()));
  } catch (const OutOfTime& reason) {
    context.notes.insert(cat("not explained further: ", reason.what()));
  }
}

std::optional<Finding> find_fault(const Context& context, const std::vector<Trial>& trials) {
  for (const Trial& planned : trials) {
    if (planned.experiment.kind == Experiment::Kind::counts) continue;
    Trial trial = planned;
    try {
      announce_trial(&trial);
      trial = with_taken_sizes(context.target, planned).value_or(planned);
      announce_trial(&trial);
      evaluate(context.target, trial);
    } catch (const SubjectFault& error) {
      return Finding{trial, fault_of(error)};
    } catch (const NotCovered&) {
      continue;
    } catch (const OutOfTime&) {
      break;
    }
  }
  return std::nullopt;
}

}  // namespace rngcheck::contracts
