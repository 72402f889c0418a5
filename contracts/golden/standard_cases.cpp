#include "contracts/golden/standard_cases.hpp"

#include <algorithm>
#include <cstdint>
#include <new>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "contracts/calling/heartbeat.hpp"
#include "contracts/calling/rig.hpp"
#include "contracts/planning/taken_sizes.hpp"
#include "contracts/planning/trial_planner.hpp"
#include "contracts/support/memory.hpp"

namespace rngcheck::contracts {
namespace {

/// Changing this list makes every existing store incomplete.
std::vector<Trial> standard_trials(Target target) {
  constexpr uint64_t kWideSeed = 0x0123456789ABCDEF;
  const SubjectInfo& info = target.subject.info;
  const uint64_t granule = info.has_offset ? offset_granule(target, info.settings.front()) : 0;
  const auto reachable = [&](uint64_t offset) {
    if (info.offset_bits < 64) offset = std::min(offset, uint64_t{1} << (info.offset_bits - 1));
    return granule == 0 ? 0 : offset / granule * granule;
  };
  const Shapes& shapes = info.pinned_shapes ? *info.pinned_shapes : info.shapes;
  std::vector<Trial> trials;
  const auto add = [&](int64_t n, uint64_t seed, const Setting& setting) -> Trial& {
    Trial& trial =
        trials.emplace_back(Trial{.shape = shapes.near(n), .seed = seed, .setting = setting});
    // A callable has no inputs, and would have to be called to tell.
    if (!info.allocates_outputs && !target.subject.signature(trial).inputs.empty())
      trial.inputs = Inputs::plain;
    return trial;
  };

  const Setting& usual = info.settings.front();
  add(1, 0, usual);
  add(7, 42, usual).subsequence = info.has_subsequences ? (uint64_t{1} << 32) + 5 : 0;
  add(64, UINT64_MAX, usual).offset = reachable(1000);
  add(4096, kWideSeed, usual).earlier = info.is_random ? Sizes{1024} : Sizes{};
  add(70001, kWideSeed, usual).offset =
      info.seeking == Seeking::jumps ? reachable((uint64_t{1} << 34) - 8) : 0;
  for (const Setting& setting : info.settings) add(1027, 1, setting);
  if (!info.edge_sizes.empty()) add(std::ranges::max(info.edge_sizes), 2, info.edge_setting);
  // A user's kernel does not say where its grid ends, so go past any.
  if (info.backends.front() != Backend::reference) add((1 << 22) + 4096, 2, usual);
  return trials;
}

bool is_for_this_gpu(const Subject& subject, const Trial& trial) {
  return !subject.info.bound_to_gpu ||
         trial.setting.geometry == subject.info.settings.front().geometry;
}

std::optional<Outcome> evaluate_if_taken(Target target, const Trial& trial) {
  announce_trial(&trial);
  try {
    if (target.subject.info.widest_shapes().allows(trial.shape))
      return evaluate_case(target, trial);
  } catch (const CaseTooLarge&) {
    throw;
  } catch (const NotCovered&) {
    return std::nullopt;
  } catch (const InvalidArgument&) {
    return std::nullopt;
  }
  return std::nullopt;
}

}  // namespace

Outcome evaluate_case(Target target, const Trial& trial) {
  const auto too_large = [&] {
    return CaseTooLarge(cat("cannot run the golden case ",
                            GoldenCase{target.subject.info.name, trial}.key(), ": ",
                            TooLittleMemory().what()));
  };
  if (trial.size() > 1 << 20 && !target.subject.info.allocates_outputs) {
    const Signature signature = target.subject.signature(trial);
    double bytes = 0;
    for (const auto* operands : {&signature.inputs, &signature.outputs}) {
      for (const Operand& operand : *operands)
        bytes += static_cast<double>(element_count(operand.shape)) * size_of(operand.dtype);
    }
    // Each is in a buffer of the subject's, and in a copy of ours.
    const int copies = target.backend == Backend::cuda ? 1 : 2;
    if (copies * bytes > static_cast<double>(memory_cap())) throw too_large();
  }
  try {
    return evaluate(target, trial);
  } catch (const TooLittleMemory&) {
    throw too_large();
  } catch (const std::bad_alloc&) {
    throw too_large();
  }
}

std::vector<Trial> pinned_trials(const Subject& subject, const GoldenStore& store) {
  std::vector<Trial> trials;
  if (!store.cases().contains(subject.info.name)) return trials;
  std::set<std::string> seen;
  for (const GoldenCase& pinned : store.cases().at(subject.info.name)) {
    if (is_for_this_gpu(subject, pinned.trial) && seen.insert(to_text(pinned.trial)).second)
      trials.push_back(pinned.trial);
  }
  return trials;
}

std::vector<Trial> missing_trials(Target target, const GoldenStore& store) {
  std::vector<Trial> missing;
  // A store that has the sizes which the subject takes is complete without others in their place.
  const bool is_new = pinned_trials(target.subject, store).empty();
  const auto add = [&](const Trial& trial) {
    if (!store.find(target.subject.info.name, trial).empty() ||
        std::ranges::count(missing, trial) > 0)
      return true;
    if (!evaluate_if_taken(target, trial)) return false;
    missing.push_back(trial);
    return true;
  };
  for (const Trial& trial : standard_trials(target)) {
    if (add(trial) || !is_new) continue;
    if (const auto nearest = with_taken_sizes(target, trial)) add(*nearest);
  }
  return missing;
}

Recording record(const Subject& subject, const GoldenStore& store) {
  const Target target{subject, subject.info.backends.front()};
  Recording recording;
  const auto add = [&](const Trial& trial) {
    const std::optional<Outcome> outcome = evaluate_if_taken(target, trial);
    if (!outcome) return false;
    if (target.backend != Backend::reference) {
      if (const auto difference =
              first_difference(outcome->outputs, evaluate(target, trial).outputs)) {
        throw SubjectFault(cat("it is not repeatable: run again, ", difference->text));
      }
    }
    recording.cases.push_back(make_case(subject.info.name, trial, *outcome));
    return true;
  };
  for (const GoldenCase& pinned : store.own_cases()) {
    if (pinned.subject != subject.info.name || !pinned.recorded_from.empty() ||
        !is_for_this_gpu(subject, pinned.trial))
      continue;
    if (!add(pinned.trial)) recording.obsolete.push_back(pinned);
  }
  // If it takes none of its old cases, it starts anew.
  const bool starts_anew = recording.cases.empty() && !recording.obsolete.empty();
  const GoldenStore empty;
  for (const Trial& trial : missing_trials(target, starts_anew ? empty : store)) add(trial);
  if (recording.cases.empty() &&
      pinned_trials(subject, store).size() == recording.obsolete.size()) {
    refuse("cannot pin ", subject.info.name,
           ": it declines every size that was tried; declare the shapes that it takes");
  }
  return recording;
}

}  // namespace rngcheck::contracts
