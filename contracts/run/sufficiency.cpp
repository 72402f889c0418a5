#include "contracts/run/sufficiency.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace rngcheck::contracts {
namespace {

using Attempts = std::vector<const Attempt*>;

/// Of the attempts that were not decided.
Shortfall commonest(const Attempts& attempts) {
  std::map<std::pair<Fate, std::string>, int> counts;
  for (const Attempt* attempt : attempts) {
    if (attempt->fate != Fate::decided) ++counts[{attempt->fate, attempt->reason}];
  }
  const auto [fate, reason] =
      std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
  return {fate, reason};
}

Attempts those(std::span<const Attempt> attempts, const auto& is_wanted) {
  Attempts wanted;
  for (const Attempt& attempt : attempts) {
    if (is_wanted(attempt)) wanted.push_back(&attempt);
  }
  return wanted;
}

std::optional<Shortfall> unless_decided(const Attempts& attempts, double share) {
  const auto decided = std::ranges::count(attempts, Fate::decided, &Attempt::fate);
  const double needed = std::max(1.0, share * static_cast<double>(attempts.size()));
  if (attempts.empty() || static_cast<double>(decided) >= needed) return std::nullopt;
  return commonest(attempts);
}

bool is_moved_to_one(const Attempt& attempt) {
  return attempt.was_declined && attempt.trial.size() <= 1;
}

}  // namespace

Fate fate_of(const NotCovered& reason) {
  if (dynamic_cast<const DoesNotApply*>(&reason) != nullptr) return Fate::does_not_apply;
  if (dynamic_cast<const Declined*>(&reason) != nullptr) return Fate::declined;
  if (dynamic_cast<const TooLittleData*>(&reason) != nullptr) return Fate::too_little_data;
  return Fate::not_covered;
}

std::optional<Shortfall> shortfall_of(const Contract& contract, std::span<const Attempt> attempts) {
  if (attempts.empty()) return Shortfall{Fate::does_not_apply, "its shapes allow no trial"};
  const Attempts ran = those(attempts, [](const Attempt& attempt) {
    return attempt.fate != Fate::out_of_time && attempt.fate != Fate::declined;
  });
  const bool was_cut = std::ranges::any_of(attempts, [](const Attempt& attempt) {
    return attempt.is_essential && attempt.fate == Fate::out_of_time;
  });
  const auto is_longer = [](const Attempt* attempt) {
    return attempt->trial.size() > 1 && attempt->fate != Fate::does_not_apply;
  };
  if (!was_cut && !ran.empty() && std::ranges::none_of(ran, is_longer) &&
      std::ranges::any_of(attempts, is_moved_to_one))
    return Shortfall{Fate::declined, "it takes no size above 1"};
  const bool none_applies = !ran.empty() && std::ranges::all_of(ran, [](const Attempt* attempt) {
    return attempt->fate == Fate::does_not_apply;
  });
  // The trials that a budget left out of a contract of dependence may be the ones that apply.
  if (none_applies && !(was_cut && contract.must_be_decided)) return commonest(ran);
  if (was_cut) return Shortfall{Fate::out_of_time, OutOfTime().what()};

  const auto counts = [](const Attempt& attempt) { return attempt.fate != Fate::does_not_apply; };
  if (auto shortfall = unless_decided(those(attempts, counts), 0)) return shortfall;
  std::set<int> outputs;
  for (const Attempt& attempt : attempts) outputs.insert(attempt.trial.output);
  for (const Need& need : contract.needs) {
    for (const int output : outputs) {
      const Attempts of_need = those(attempts, [&](const Attempt& attempt) {
        return counts(attempt) && attempt.fate != Fate::out_of_time &&
               attempt.trial.output == output && attempt.trial.experiment.kind == need.kind;
      });
      auto shortfall = unless_decided(of_need, need.share);
      if (shortfall && outputs.size() > 1) shortfall->reason += cat(" (output ", output, ')');
      if (shortfall) return shortfall;
    }
  }
  return std::nullopt;
}

std::string remedy_for(Fate fate, Effort effort, const Spelling& spelling) {
  if (fate == Fate::out_of_time) return cat("give a larger ", spelling.of("budget"), ", or none");
  if (fate == Fate::declined) return "declare the shapes that it takes";
  if (fate != Fate::too_little_data) return "";
  const char* const otherwise = "audit it with parameters under which it varies more";
  if (effort == Effort::thorough) return otherwise;
  return cat(effort == Effort::quick ? cat("leave out ", spelling.of("quick"))
                                     : cat("give ", spelling.of("thorough")),
             ", or ", otherwise);
}

}  // namespace rngcheck::contracts
