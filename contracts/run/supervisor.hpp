#pragma once

#include <functional>

#include "contracts/run/worker.hpp"

namespace rngcheck::contracts {

struct RunOptions {
  /// For every job; its `alpha` and `seconds` are set from the run's.
  JobOptions job;
  std::optional<double> budget;
  /// Seconds that one call of a subject may take.
  double timeout = 20;
  int workers = 1;
  /// The golden store's folder; empty for none.
  std::string store;
  /// The `rngcheck` binary.
  std::string program = this_program();
  /// Gets how many jobs are done, of how many, and the one that starts. Never called concurrently.
  std::function<void(size_t, size_t, const Job&)> progress;
};

/// Runs the subjects of one source in worker processes.
class Supervisor {
 public:
  /// Loads the source in a worker, and refuses it if the worker does.
  Supervisor(LoadSpec spec, RunOptions options);

  const std::vector<SubjectSummary>& subjects() const { return described_.subjects; }
  const std::string& gpu() const { return described_.gpu; }

  /// The results are in the order of the jobs.
  std::vector<Result> run(const std::vector<Job>& jobs);
  /// Throws SubjectFault if a subject cannot be recorded.
  Recording record(const std::vector<std::string>& subjects);

 private:
  Query query(Query::Kind kind, const Job& job) const;
  Result run_one(Worker& worker, const Query& asked);
  Result result_of_loss(Worker& worker, Query asked, const WorkerLost& loss);
  /// Calls `work` with each index once, on as many workers as the options allow.
  void spread(size_t count, const std::function<void(Worker&, size_t)>& work);

  LoadSpec spec_;
  RunOptions options_;
  Worker first_worker_;
  Reply described_;
  std::atomic<bool> has_hung_ = false;
};

}  // namespace rngcheck::contracts
