#include "contracts/run/supervisor.hpp"

#include <algorithm>
#include <future>
#include <mutex>
#include <numeric>

#include "contracts/checks/registry.hpp"
#include "contracts/run/shrink.hpp"
#include "contracts/run/token.hpp"
#include "contracts/support/stopwatch.hpp"

namespace rngcheck::contracts {
namespace {

constexpr double kShrinkSeconds = 1;

int weight_of(const Job& job) { return find_contract(job.contract).weight; }

Failure failure_of(const WorkerLost& loss) {
  return {.seen = cat(loss.call ? cat("in the call ", *loss.call, ", ") : "", loss.what()),
          .cause = loss.hung ? "a loop whose bound wraps or is never met, or a deadlock"
                             : "an access out of bounds or out of alignment, or a failed assertion",
          .is_fault = true};
}

}  // namespace

Supervisor::Supervisor(LoadSpec spec, RunOptions options)
    : spec_(std::move(spec)), options_(std::move(options)), first_worker_(options_.program) {
  try {
    described_ = first_worker_.ask(query(Query::Kind::describe, {}));
  } catch (const WorkerLost& loss) {
    if (spec_.is_builtin())
      throw std::runtime_error(cat("the worker did not start: ", loss.what()));
    throw SubjectFault(cat(spec_.file, " failed while it was loaded: ", loss.what()));
  }
}

Query Supervisor::query(Query::Kind kind, const Job& job) const {
  // Once a subject has hung, the other contracts will likely meet the same hang.
  const double timeout = has_hung_
                             ? std::min(options_.timeout, std::max(options_.timeout / 10, 1.0))
                             : options_.timeout;
  return {kind, spec_, options_.store, timeout, job, options_.job};
}

void Supervisor::spread(size_t count, const std::function<void(Worker&, size_t)>& work) {
  std::atomic<size_t> next = 0;
  const auto drain = [&](Worker& worker) {
    try {
      for (size_t index = next++; index < count; index = next++) work(worker, index);
    } catch (...) {
      next = count;
      throw;
    }
  };
  std::vector<std::future<void>> others;
  for (size_t i = 1; i < std::min<size_t>(options_.workers, count); ++i) {
    others.push_back(std::async(std::launch::async, [&] {
      // A worker dies with the thread that started it.
      Worker worker(options_.program);
      drain(worker);
    }));
  }
  drain(first_worker_);
  for (std::future<void>& other : others) other.get();
}

Result Supervisor::result_of_loss(Worker& worker, Query asked, const WorkerLost& loss) {
  Result result{.job = asked.job,
                .verdict = Verdict::fail,
                .failure = failure_of(loss),
                .trial = loss.trial ? loss.trial : loss.call};
  has_hung_ = has_hung_ || loss.hung;
  if (!result.trial || loss.hung || asked.options.only ||
      !find_contract(asked.job.contract).shrinks)
    return result;
  const SubjectSummary& subject =
      *std::ranges::find(subjects(), asked.job.subject, &SubjectSummary::name);
  result.trial = shrink(*result.trial, subject.shapes, kShrinkSeconds, [&](const Trial& trial) {
    asked.options.only = trial;
    try {
      worker.ask(asked);
      return false;
    } catch (const WorkerLost& again) {
      if (!again.hung) result.failure = failure_of(again);
      return !again.hung;
    }
  });
  return result;
}

Result Supervisor::run_one(Worker& worker, const Query& asked) {
  const Stopwatch watch;
  Result result;
  try {
    result = worker.ask(asked).result;
  } catch (const WorkerLost& loss) {
    result = result_of_loss(worker, asked, loss);
  } catch (const Unavailable& reason) {
    result = {.job = asked.job, .reason = cat("no usable GPU: ", reason.what()), .needs_gpu = true};
  }
  result.seconds = watch.seconds();
  if (result.trial)
    result.token =
        make_token({spec_, options_.store, result.job, options_.job.effort, *result.trial});
  // A kernel that reported an error may have left one behind in its CUDA runtime.
  if (result.failure &&
      (result.failure->is_fault || find_contract(asked.job.contract).scope == Scope::gpu))
    worker.stop();
  return result;
}

std::vector<Result> Supervisor::run(const std::vector<Job>& jobs) {
  // Long jobs go first so that the workers end together; under a budget they go last, and get
  // the time that the others leave.
  std::vector<size_t> order(jobs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(
      order, {}, [&](size_t i) { return weight_of(jobs[i]) * (options_.budget ? 1 : -1); });
  double weight_left = 0;
  for (const Job& job : jobs) weight_left += weight_of(job);

  const Stopwatch watch;
  std::vector<Result> results(jobs.size());
  std::mutex mutex;
  size_t done = 0;
  spread(jobs.size(), [&](Worker& worker, size_t turn) {
    const Job& job = jobs[order[turn]];
    Query asked = query(Query::Kind::check, job);
    asked.options.alpha = kFalseAlarmRate / static_cast<double>(jobs.size());
    {
      const std::scoped_lock lock(mutex);
      if (options_.progress) options_.progress(done, jobs.size(), job);
      if (options_.budget) {
        const double share = std::min(1.0, options_.workers * weight_of(job) / weight_left);
        asked.options.seconds = (*options_.budget - watch.seconds()) * share;
      }
      weight_left -= weight_of(job);
    }
    results[order[turn]] = run_one(worker, asked);
    const std::scoped_lock lock(mutex);
    ++done;
  });
  return results;
}

Recording Supervisor::record(const std::vector<std::string>& subjects) {
  std::vector<Recording> parts(subjects.size());
  spread(subjects.size(), [&](Worker& worker, size_t index) {
    try {
      parts[index] = worker.ask(query(Query::Kind::record, {subjects[index]})).recording;
    } catch (const WorkerLost& loss) {
      throw SubjectFault(cat("cannot pin ", subjects[index], ": ", failure_of(loss).seen));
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
