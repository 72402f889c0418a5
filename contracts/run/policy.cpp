#include "contracts/run/policy.hpp"

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "contracts/checks/registry.hpp"

namespace rngcheck::contracts {
namespace {

const KnownFailure* listing_of(const Policy& policy, const Job& job) {
  const auto found = std::ranges::find_if(policy.known, [&](const KnownFailure& known) {
    return known.contract == job.contract && std::ranges::count(known.subjects, job.subject) > 0;
  });
  return found != policy.known.end() ? &*found : nullptr;
}

std::optional<std::string> why_known(const Policy& policy, const SubjectSummary* subject,
                                     const Result& result) {
  if (const KnownFailure* known = listing_of(policy, result.job)) return known->why;
  if (subject == nullptr) return std::nullopt;
  const auto flaw = std::ranges::find(subject->flaws, result.job.contract, &Flaw::contract);
  return flaw != subject->flaws.end() ? std::optional(flaw->why) : std::nullopt;
}

/// `is_decided_elsewhere` is for another back end, such as a CPU twin where there is no GPU.
void weigh_skip(Result& result, bool is_decided_elsewhere) {
  if (result.needs_gpu) {
    result.is_undecided = true;
    // Where there is one, the reason says what to do.
    if (result.reason.find("has no code for this GPU") == std::string::npos)
      result.remedy = "run it on a machine with a GPU";
  }
  const auto contract = std::ranges::find(all_contracts(), result.job.contract, &Contract::name);
  if (contract == all_contracts().end()) return;  // A trace's checks say so themselves.
  const bool is_needed = contract->must_be_decided && !is_decided_elsewhere;
  result.withholds_ok = result.is_undecided && (is_needed || result.reason == kOutOfTime);
}

}  // namespace

std::vector<std::string> contract_names(const std::vector<std::string>& lists) {
  std::vector<std::string> names;
  for (const std::string& list : lists) {
    for (const std::string& name : split(list, ',')) names.push_back(contract_name(name));
  }
  return names;
}

Policy policy_of(const AuditOptions& options, const Spelling& spelling) {
  Policy policy{.require_gpu = options.require_gpu,
                .required_contracts = contract_names(options.require),
                .spelling = spelling};
  if (!options.known.empty()) policy.known = read_known_failures(options.known);
  for (const auto& [contract, why] : options.known_contracts)
    policy.known.push_back({"*", contract_name(contract), why});
  return policy;
}

bool is_listed(const Policy& policy, const Job& job) { return listing_of(policy, job) != nullptr; }

std::vector<std::string> unmatched_lines(const Policy& policy) {
  std::vector<std::string> lines;
  for (const KnownFailure& known : policy.known) {
    if (known.subjects.empty())
      lines.push_back(cat(known.place, ": ", shortened(known.pattern, 300), ' ', known.contract));
  }
  return lines;
}

void apply_policy(const Policy& policy, const std::vector<SubjectSummary>& subjects,
                  std::vector<Result>& results) {
  // A listed failure may show on one back end alone.
  std::set<std::pair<std::string, std::string>> failing;
  std::set<std::pair<std::string, std::string>> decided;
  for (const Result& result : results) {
    if (result.verdict == Verdict::fail) failing.emplace(result.job.subject, result.job.contract);
    if (result.verdict != Verdict::skip) decided.emplace(result.job.subject, result.job.contract);
  }
  for (Result& result : results) {
    const auto subject = std::ranges::find(subjects, result.job.subject, &SubjectSummary::name);
    const auto known = why_known(policy, subject != subjects.end() ? &*subject : nullptr, result);
    // A contract need not apply to every back end: a CPU twin has no backward pass.
    const bool is_required =
        std::ranges::count(policy.required_contracts, result.job.contract) > 0 &&
        (result.needs_gpu || !decided.contains({result.job.subject, result.job.contract}));
    if (result.verdict == Verdict::skip &&
        (is_required || (result.needs_gpu && policy.require_gpu))) {
      result.verdict = Verdict::fail;
      result.reason = cat("skipped, but ",
                          is_required ? policy.spelling.of("require", result.job.contract)
                                      : policy.spelling.of("require_gpu"),
                          " was given: ", result.reason);
    } else if (result.verdict == Verdict::skip) {
      weigh_skip(result, decided.contains({result.job.subject, result.job.contract}));
    } else if (known && result.failure && result.failure->is_fault) {
      result.reason = cat("it is listed as a known failure (", *known,
                          "), but that excuses no crash, hang or error");
    } else if (known && result.verdict == Verdict::fail) {
      result.verdict = Verdict::known;
      result.reason = *known;
    } else if (known && result.verdict == Verdict::pass &&
               !failing.contains({result.job.subject, result.job.contract})) {
      const bool was_cut_short = result.coverage.not_covered.contains(kOutOfTime);
      result.verdict = was_cut_short ? Verdict::skip : Verdict::fail;
      result.is_undecided = was_cut_short;
      result.reason = was_cut_short ? "the time budget ran out before a known failure showed"
                                    : cat("it passes, but is listed as a known failure (", *known,
                                          "); take it off the list");
    }
  }
}

}  // namespace rngcheck::contracts
