// What turns a raw result into the verdict that is reported.
#pragma once

#include <filesystem>

#include "contracts/run/summary.hpp"

namespace rngcheck::contracts {

/// A failure that the user accepts.
struct KnownFailure {
  std::string subject_glob;
  std::string contract;
  std::string why;
  /// `FILE:LINE`, if it is from a file.
  std::string place;
};

/// Each line is `CONTRACT` or `SUBJECT CONTRACT`, and then perhaps `# why`.
std::vector<KnownFailure> read_known_failures(const std::filesystem::path& path);

struct Policy {
  bool require_gpu = false;
  std::vector<std::string> required_contracts;
  std::vector<KnownFailure> known;
  Spelling spelling;
};

/// Whether the user accepts a wrong result of this job.
bool is_listed(const Policy& policy, const Job& job);

/// The lines of the known failures that are for none of these subjects, each with its place.
std::vector<std::string> unmatched_lines(const Policy& policy,
                                         const std::vector<SubjectSummary>& subjects);

/// Known wrong results become `known`; those that pass, and skips that are not allowed, fail.
/// Undecided contracts that the audit cannot do without are marked.
void apply_policy(const Policy& policy, const std::vector<SubjectSummary>& subjects,
                  std::vector<Result>& results);

bool matches_glob(const std::string& glob, const std::string& name);

/// The names that match any of the globs, or all if there are none. A glob also matches the names
/// that it is the start of, up to a colon. Refuses one that matches nothing.
std::vector<std::string> select_names(const std::vector<std::string>& names,
                                      const std::vector<std::string>& globs);

}  // namespace rngcheck::contracts
