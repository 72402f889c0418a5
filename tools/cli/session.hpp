// What the verbs that run contracts have in common.
#pragma once

#include "contracts/reports/report.hpp"
#include "contracts/run/policy.hpp"
#include "contracts/run/shard.hpp"
#include "contracts/run/supervisor.hpp"
#include "contracts/support/files.hpp"
#include "contracts/support/stopwatch.hpp"
#include "tools/cli/verb.hpp"

namespace rngcheck::cli {

/// --format, --require-gpu, --timeout and the like.
Options report_options();
/// --contract, --thorough, --budget and the like.
Options plan_options();
Options geometry_options();

std::optional<GpuGeometry> read_geometry(const Arguments& arguments);
Params read_params(const Arguments& arguments);

/// The store that comes with this binary.
std::string default_store();

/// Reads every option before anything runs, so that bad usage costs no time.
class Session {
 public:
  Session(const Arguments& arguments, std::string title, contracts::Effort usual_effort);

  /// May be changed before `load`.
  contracts::RunOptions options;

  /// Compiles the source if it is a file, and loads it in a worker.
  contracts::Supervisor& load(contracts::LoadSpec spec);
  std::vector<std::string> subjects_matching(const std::vector<std::string>& globs) const;

  /// The jobs of these subjects, for the contracts that --contract names or else all, that
  /// are in the shard.
  std::vector<contracts::Job> jobs_for(const std::vector<std::string>& subjects) const;

  /// Applies the policy, prints the report and returns the exit code.
  int finish(std::vector<contracts::Result> results);
  /// As `finish`, when not even a worker could load the file.
  int finish_unloaded(const std::string& file, const Unavailable& reason);

 private:
  contracts::Stopwatch watch_;
  std::string title_;
  std::string format_;
  bool verbose_;
  std::vector<std::string> contracts_;
  contracts::Policy policy_;
  contracts::Shard shard_;
  std::optional<contracts::OutputFile> html_;
  std::optional<contracts::TemporaryFolder> build_folder_;
  std::optional<contracts::Supervisor> supervisor_;
};

}  // namespace rngcheck::cli
