#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <string>

#include "contracts/run/executor.hpp"
#include "contracts/run/worker.hpp"

namespace rngcheck::contracts {

struct WorkerOptions {
  /// The `rngcheck` binary.
  std::string program;
  int count = 1;
  /// Seconds that one call of a subject may take.
  double timeout = 0;
  /// The golden store's folder; empty for none.
  std::string store;
  /// Called often, from any thread, while a worker is busy. What it throws ends the run.
  std::function<void()> while_waiting;
};

/// Runs subjects in worker processes.
class Supervisor final : public Executor {
 public:
  /// Loads the subjects in a worker, and refuses them if the worker does.
  Supervisor(LoadSpec spec, WorkerOptions options);

  Inventory inventory() const override { return inventory_; }
  int lane_count() const override { return options_.count; }
  bool isolates() const override { return true; }
  void spread(size_t count, const std::function<void(const Lane&, size_t)>& work) override;

 private:
  Worker make_worker() const;
  Query query(Query::Kind kind, const Job& job) const;
  Result run(Worker& worker, const Job& job, const JobOptions& options);
  Recording record(Worker& worker, const std::string& subject) const;
  Result result_of_loss(Worker& worker, Query asked, const WorkerLost& loss,
                        const Deadline& deadline);

  LoadSpec spec_;
  WorkerOptions options_;
  /// One lane has thrown, so the others need not finish.
  std::atomic<bool> is_abandoned_ = false;
  Worker first_worker_;
  Inventory inventory_;
  std::atomic<bool> has_hung_ = false;
};

}  // namespace rngcheck::contracts
