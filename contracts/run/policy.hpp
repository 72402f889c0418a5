// What turns a raw result into the verdict that is reported.
#pragma once

#include <string>
#include <vector>
#include "contracts/run/known_failures.hpp"
#include "contracts/run/summary.hpp"
#include "rngcheck/audit_options.hpp"

namespace rngcheck::contracts {

struct Policy {
  bool require_gpu = false;
  std::vector<std::string> required_contracts;
  std::vector<KnownFailure> known;
  Spelling spelling;
};

/// Each may be a list, with commas.
std::vector<std::string> contract_names(const std::vector<std::string>& lists);

Policy policy_of(const AuditOptions& options, const Spelling& spelling);

/// Whether the user accepts a wrong result of this job.
bool is_listed(const Policy& policy, const Job& job);

/// The lines of the known failures that are for no subject, each with its place.
std::vector<std::string> unmatched_lines(const Policy& policy);

/// Known wrong results become `known`; those that pass, and skips that are not allowed, fail.
/// Undecided contracts that the audit cannot do without are marked.
void apply_policy(const Policy& policy, const std::vector<SubjectSummary>& subjects,
                  std::vector<Result>& results);

}  // namespace rngcheck::contracts
