#include "contracts/run/schedule.hpp"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <mutex>
#include <numeric>
#include <string>
#include <vector>

#include "contracts/checks/registry.hpp"
#include "contracts/support/stopwatch.hpp"

namespace rngcheck::contracts {
namespace {

int weight_of(const Job& job) { return find_contract(job.contract).weight; }

/// Under a budget the long jobs go last, and get the time that the others leave. Otherwise they
/// go first so that the lanes end together, unless a fault would end the audit: then the basic
/// contracts, which are listed first, should be the ones to meet it.
std::vector<size_t> order_of(const std::vector<Job>& jobs, bool has_budget, bool is_isolated) {
  std::vector<size_t> order(jobs.size());
  std::iota(order.begin(), order.end(), 0);
  if (has_budget || is_isolated) {
    std::ranges::stable_sort(order, {},
                             [&](size_t i) { return weight_of(jobs[i]) * (has_budget ? 1 : -1); });
  }
  return order;
}

}  // namespace

std::vector<Result> run_jobs(Executor& executor, const std::vector<Job>& jobs,
                             const JobOptions& options, const Progress& progress,
                             const std::function<bool(const Job&)>& is_known) {
  const std::vector<size_t> order =
      order_of(jobs, options.seconds.has_value(), executor.isolates());
  double weight_left = 0;
  for (const Job& job : jobs) weight_left += weight_of(job);

  const Stopwatch watch;
  std::vector<Result> results(jobs.size());
  std::mutex mutex;
  size_t done = 0;
  executor.spread(jobs.size(), [&](const Executor::Lane& lane, size_t turn) {
    const Job& job = jobs[order[turn]];
    JobOptions own = options;
    own.is_known = is_known(job);
    own.alpha /= static_cast<double>(jobs.size());
    {
      const std::scoped_lock lock(mutex);
      if (progress) progress(done, jobs.size(), job);
      if (options.seconds) {
        const double share = std::min(1.0, executor.lane_count() * weight_of(job) / weight_left);
        own.most_seconds = *options.seconds - watch.seconds();
        own.seconds = own.most_seconds * share;
      }
      weight_left -= weight_of(job);
    }
    results[order[turn]] = lane.run(job, own);
    const std::scoped_lock lock(mutex);
    ++done;
  });
  return results;
}

Recording record_subjects(Executor& executor, const std::vector<std::string>& subjects) {
  std::vector<Recording> parts(subjects.size());
  executor.spread(subjects.size(), [&](const Executor::Lane& lane, size_t index) {
    try {
      parts[index] = lane.record(subjects[index]);
    } catch (const SubjectFault& error) {
      throw SubjectFault(cat("cannot pin ", subjects[index], ": ", error.what()));
    }
  });
  Recording all;
  for (const Recording& part : parts) {
    all.cases.insert(all.cases.end(), part.cases.begin(), part.cases.end());
    all.obsolete.insert(all.obsolete.end(), part.obsolete.begin(), part.obsolete.end());
  }
  return all;
}

}  // namespace rngcheck::contracts
