#include "contracts/run/policy.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "contracts/checks/registry.hpp"
#include "contracts/support/files.hpp"

namespace rngcheck::contracts {
namespace {

const KnownFailure* listing_of(const Policy& policy, const Job& job) {
  const auto found = std::ranges::find_if(policy.known, [&](const KnownFailure& known) {
    return known.contract == job.contract && matches_glob(known.subject_glob, job.subject);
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
    result.remedy = "run it on a machine with a GPU";
  }
  const bool is_needed =
      find_contract(result.job.contract).must_be_decided && !is_decided_elsewhere;
  result.withholds_ok = result.is_undecided && (is_needed || result.reason == kOutOfTime);
}

}  // namespace

std::vector<KnownFailure> read_known_failures(const std::filesystem::path& path) {
  std::vector<KnownFailure> known;
  for (const Line& line : read_lines(path)) {
    try {
      if (line.words.size() > 2)
        refuse("expected CONTRACT or SUBJECT CONTRACT; a reason goes after #");
      known.push_back({line.words.size() == 2 ? unescape_word(line.words.front()) : "*",
                       find_contract(line.words.back()).name,
                       line.comment.empty() ? cat("listed in ", path.string()) : line.comment,
                       cat(path.string(), ':', line.number)});
    } catch (const InvalidArgument& error) {
      refuse(path.string(), ':', line.number, ": ", error.what());
    }
  }
  return known;
}

bool is_listed(const Policy& policy, const Job& job) { return listing_of(policy, job) != nullptr; }

std::vector<std::string> unmatched_lines(const Policy& policy,
                                         const std::vector<SubjectSummary>& subjects) {
  std::vector<std::string> lines;
  for (const KnownFailure& known : policy.known) {
    const auto is_for = [&](const SubjectSummary& subject) {
      return matches_glob(known.subject_glob, subject.name);
    };
    if (!subjects.empty() && std::ranges::none_of(subjects, is_for))
      lines.push_back(cat(known.place, ": ", known.subject_glob, ' ', known.contract));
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

bool matches_glob(const std::string& glob, const std::string& name) {
  return glob == name || fnmatch(glob.c_str(), name.c_str(), 0) == 0 ||
         fnmatch(cat(glob, ":*").c_str(), name.c_str(), 0) == 0;
}

std::vector<std::string> select_names(const std::vector<std::string>& names,
                                      const std::vector<std::string>& globs) {
  for (const std::string& glob : globs) {
    if (std::ranges::any_of(names,
                            [&](const std::string& name) { return matches_glob(glob, name); }))
      continue;
    std::set<std::string> starts;
    for (const std::string& name : names) {
      std::vector<std::string> parts = split(name, ':');
      parts.resize(std::min(parts.size(), split(glob, ':').size()));
      starts.insert(join(parts, ":"));
    }
    try {
      refuse_unknown("subject", glob, {starts.begin(), starts.end()});
    } catch (const InvalidArgument& error) {
      refuse("nothing matches: ", error.what());
    }
  }
  std::vector<std::string> chosen;
  std::ranges::copy_if(names, std::back_inserter(chosen), [&](const std::string& name) {
    return globs.empty() || std::ranges::any_of(globs, [&](const std::string& glob) {
             return matches_glob(glob, name);
           });
  });
  return chosen;
}

}  // namespace rngcheck::contracts
