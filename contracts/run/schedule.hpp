// The order of a run's jobs, and each one's share of the false-alarm rate and of the time.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "contracts/run/executor.hpp"

namespace rngcheck::contracts {

/// Gets how many jobs are done, of how many, and the one that starts. Never called concurrently.
using Progress = std::function<void(size_t, size_t, const Job&)>;

/// `options` are for the whole run, whose `alpha` and `seconds` the jobs share. The results are in
/// the order of the jobs.
std::vector<Result> run_jobs(Executor& executor, const std::vector<Job>& jobs,
                             const JobOptions& options, const Progress& progress,
                             const std::function<bool(const Job&)>& is_known);

/// Throws SubjectFault if a subject cannot be recorded.
Recording record_subjects(Executor& executor, const std::vector<std::string>& subjects);

}  // namespace rngcheck::contracts
