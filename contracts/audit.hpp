// The one front door. The command, the C++ call, Python and pytest only fill in a request.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "contracts/golden/update.hpp"
#include "contracts/reports/report.hpp"
#include "contracts/run/schedule.hpp"
#include "contracts/subjects/loading.hpp"
#include "rngcheck/audit_options.hpp"

namespace rngcheck::contracts {

/// Calls `visit` with the name and the member of each option, so that a front end can read them all
/// by their types.
void for_each_option(AuditOptions& options, const auto& visit) {
  visit("expect", options.expect);
  visit("like", options.like);
  visit("store", options.store);
  visit("known", options.known);
  visit("contracts", options.contracts);
  visit("require", options.require);
  visit("require_gpu", options.require_gpu);
  visit("effort", options.effort);
  visit("compiler_flags", options.compiler_flags);
  visit("timeout", options.timeout);
  visit("params", options.params);
  visit("gpu", options.gpu);
  visit("seed", options.seed);
  visit("budget", options.budget);
  visit("subjects", options.subjects);
  visit("shard", options.shard);
  visit("jobs", options.jobs);
  visit("known_contracts", options.known_contracts);
  visit("update", options.update);
  visit("force", options.force);
  visit("format", options.format);
  visit("device", options.device);
}

/// What the options select.
struct Selection {
  std::vector<std::string> subjects;
  std::vector<Job> jobs;
  /// Verdicts that take no run.
  std::vector<Result> settled;
};

struct AuditRequest {
  /// A kernel's file, or the name of the subject that `make_subject` makes. If it is empty, the
  /// built-in subjects are audited.
  std::string name;
  /// If set, its subject runs in this process. Otherwise the subjects run in workers.
  std::function<std::shared_ptr<const Subject>(const LoadSpec&)> make_subject;
  /// The `rngcheck` binary, for workers.
  std::string program;
  AuditOptions options;
  Spelling spelling;
  /// By default "audit NAME".
  std::string title;
  Progress progress;
  /// Called often while a worker is busy. What it throws ends the audit.
  std::function<void()> while_waiting;
  /// Of the budget, by the front end.
  double seconds_spent = 0;
  /// The pytest test that asks, as `/FOLDER/FILE::NAME`, which known failures may name instead.
  std::string test;
  /// For a replay: the one trial to check.
  std::optional<Trial> only;
  /// The results of a trace of one call, if it has any; and of its ops, if those are wanted.
  std::function<std::vector<Result>(bool audits_ops)> judge_draws;
  /// May change the selection before it runs.
  std::function<void(Selection&)> narrow;
};

/// Refuses bad options before it compiles a file or makes a subject.
Report audit(const AuditRequest& request);

/// Only brings the store up to date or, unless it `writes`, tells what that would change.
UpdateOutcome update_golden(const AuditRequest& request, bool writes);

}  // namespace rngcheck::contracts
