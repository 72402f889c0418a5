// The front door for whole programs. The command and Python only fill in a request.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "contracts/reports/report.hpp"
#include "contracts/run/policy.hpp"
#include "rngcheck/audit_options.hpp"

namespace rngcheck::contracts {

struct TraceRequest {
  /// Those that say what is required and what is known are read; for a job also `gpu` and `jobs`.
  AuditOptions options;
  Spelling spelling;
  /// By default "trace FOLDER".
  std::string title;
};

struct TracedJob {
  std::vector<std::string> command;
  /// If it is empty, the trace is not kept.
  std::filesystem::path folder;
  bool audits_ops = false;
  /// The Python package that records.
  std::filesystem::path recorder;
};

/// Refuses bad options before it starts the job.
Report run_traced(const TracedJob& job, const TraceRequest& request);

Report check_trace(const std::filesystem::path& folder, const TraceRequest& request);

/// With `is_resumed`, the second went on from a checkpoint of the first, to the same last step.
Report diff_traces(const std::filesystem::path& first, const std::filesystem::path& second,
                   bool is_resumed, const TraceRequest& request);

}  // namespace rngcheck::contracts
