#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "contracts/golden/standard_cases.hpp"
#include "contracts/run/runner.hpp"
#include "contracts/run/summary.hpp"

namespace rngcheck::contracts {

/// Where subjects run: in this process, or in workers.
class Executor {
 public:
  /// Runs one job at a time.
  struct Lane {
    std::function<Result(const Job&, const JobOptions&)> run;
    std::function<Recording(const std::string& subject)> record;
  };

  virtual ~Executor() = default;

  virtual Inventory inventory() const = 0;
  virtual int lane_count() const = 0;
  /// Whether a fault of a subject leaves the other jobs to run.
  virtual bool isolates() const = 0;
  /// Calls `work` with each index once, starting them in order, on all lanes at once.
  virtual void spread(size_t count, const std::function<void(const Lane&, size_t)>& work) = 0;
};

}  // namespace rngcheck::contracts
