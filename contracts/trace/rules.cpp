#include "contracts/trace/rules.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include "rngcheck/text.hpp"

namespace rngcheck::contracts::trace {
namespace {

struct Rule {
  const char* name;
  Judgement (*judge)(const Trace&);
};

constexpr std::array<Rule, 7> kRules = {{{"reuse", judge_reuse},
                                         {"recomputation", judge_recomputation},
                                         {"workers", judge_workers},
                                         {"epochs", judge_epochs},
                                         {"ranks", judge_ranks},
                                         {"sampler", judge_sampler},
                                         {"seeded", judge_seeded}}};

/// Returns whether an earlier finding has the same cause.
bool merge_into(std::vector<Judgement>& earlier, const Finding& finding, Judgement& own) {
  if (!finding.may_be_shared) return false;
  for (Judgement& judgement : earlier) {
    for (Finding& other : judgement.findings) {
      if (!other.may_be_shared || other.line != finding.line) continue;
      other.seen += cat(" It also breaks `", own.contract, "`: ", finding.seen);
      other.draws.insert(other.draws.end(), finding.draws.begin(), finding.draws.end());
      for (const Place& place : finding.places) {
        if (std::ranges::count(other.places, place.line, &Place::line) == 0)
          other.places.push_back(place);
      }
      // It did not hold, so it is no pass.
      own.judged = 0;
      own.notes.clear();
      own.summary =
          cat("it fails by the cause that `", judgement.contract, "` found at ", other.line);
      return true;
    }
  }
  return false;
}

}  // namespace

std::vector<std::string> contract_names() {
  std::vector<std::string> names = {kRecording, kOps, kDiff, kResume};
  for (const Rule& rule : kRules) names.emplace_back(rule.name);
  return names;
}

std::vector<Judgement> judge(const Trace& trace) {
  std::vector<Judgement> all;
  for (const Rule& rule : kRules) {
    Judgement judgement = rule.judge(trace);
    judgement.contract = rule.name;
    std::erase_if(judgement.findings,
                  [&](const Finding& finding) { return merge_into(all, finding, judgement); });
    all.push_back(std::move(judgement));
  }
  return all;
}

}  // namespace rngcheck::contracts::trace
