#include "contracts/run/schedule.hpp"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <mutex>
#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "contracts/checks/registry.hpp"
#include "contracts/support/stopwatch.hpp"
#include "contracts/support/wall_clock.hpp"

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
  if (!has_budget) {
    std::ranges::stable_partition(
        order, [&](size_t i) { return find_contract(jobs[i].contract).leaves_readings; });
  }
  return order;
}

/// A job whose pass rests on a reading.
struct Sequel {
  Result* result;
  JobOptions options;
  Reading reading;
  WallClock::time_point taken_by;
};

/// A digest cannot show what has changed, so the trial that waits has the last word.
void conclude(const Executor::Lane& lane, const Sequel& sequel) {
  wait_for_second_after(sequel.taken_by);
  const Stopwatch watch;
  Result& result = *sequel.result;
  JobOptions options = sequel.options;
  options.only = sequel.reading.trial;
  Result later = lane.run(result.job, options);
  if (later.reading && later.reading->digest != sequel.reading.digest) {
    options.may_leave_reading = false;
    later = lane.run(result.job, options);
  }
  if (later.verdict == Verdict::skip) result.coverage.notes.insert("not a second later");
  later.coverage = result.coverage;
  later.seconds = result.seconds;
  later.seconds_in_subject = result.seconds_in_subject;
  if (later.verdict == Verdict::fail) result = std::move(later);
  result.seconds += watch.seconds();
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
  std::vector<Sequel> sequels;
  std::mutex mutex;
  size_t done = 0;
  executor.spread(jobs.size(), [&](const Executor::Lane& lane, size_t turn) {
    const Job& job = jobs[order[turn]];
    JobOptions own = options;
    own.is_known = is_known(job);
    own.may_leave_reading = !options.seconds && !options.only;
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
    Result& result = results[order[turn]] = lane.run(job, own);
    const std::scoped_lock lock(mutex);
    ++done;
    const std::optional<Reading> reading = std::exchange(result.reading, std::nullopt);
    if (reading && result.verdict == Verdict::pass)
      sequels.push_back({&result, own, *reading, WallClock::now()});
  });
  // By now the other jobs have mostly filled the wait.
  executor.spread(sequels.size(), [&](const Executor::Lane& lane, size_t index) {
    conclude(lane, sequels[index]);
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
