// Which jobs a run has, and how one is run.
#pragma once

#include <cstdint>
#include <string>
#include <vector>
#include "tools/bench/job.hpp"
#include "tools/bench/script.hpp"

namespace rngcheck::bench {

/// The jobs of the subjects that the globs select, for the host or a GPU. `log2_sizes`, if there
/// are any, replace each job's usual sizes.
std::vector<Job> plan_jobs(const std::vector<std::string>& globs, Device device,
                           const std::vector<int>& log2_sizes);

struct Outcome {
  Job job;
  int64_t bytes = 0;
  /// Ours first.
  std::vector<Timing> timings;

  double gigabytes_per_second(const Timing& timing) const {
    return static_cast<double>(bytes) / timing.median / 1e9;
  }
  /// How many times as fast ours is.
  double lead_over(const Timing& other) const { return other.median / timings.front().median; }
};

/// `script` may be null.
Outcome run_job(const Job& job, int samples, Script* script);

/// The processor, and the instructions that the CPU back end uses there.
std::string host_name();

}  // namespace rngcheck::bench
