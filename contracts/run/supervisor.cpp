#include "contracts/run/supervisor.hpp"

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <functional>
#include <future>
#include <stdexcept>
#include <utility>
#include <vector>

#include "contracts/checks/registry.hpp"
#include "contracts/run/shrink.hpp"
#include "contracts/run/token.hpp"
#include "contracts/support/stopwatch.hpp"

namespace rngcheck::contracts {
namespace {

constexpr double kShrinkSeconds = 1;

struct Abandoned {};

const char* cause_of(const WorkerLost& loss) {
  const auto mentions = [&](const char* words) {
    return std::string_view(loss.what()).find(words) != std::string_view::npos;
  };
  if (loss.hung) return "a loop whose bound wraps or is never met, or a deadlock";
  if (mentions("SIGFPE")) return "an integer is divided by zero";
  if (mentions("SIGABRT") || mentions("SIGILL") || mentions("SIGTRAP"))
    return "a failed assertion, a trap, or a damaged heap";
  return "an access out of bounds or out of alignment, or a failed assertion";
}

Failure failure_of(const WorkerLost& loss) {
  return {.seen = cat(loss.call ? cat("in the call ", *loss.call, ", ") : "", loss.what()),
          .cause = cause_of(loss),
          .is_fault = true};
}

}  // namespace

Supervisor::Supervisor(LoadSpec spec, WorkerOptions options)
    : spec_(std::move(spec)), options_(std::move(options)), first_worker_(make_worker()) {
  try {
    inventory_ = first_worker_.ask(query(Query::Kind::describe, {})).inventory;
    // Processes take turns on a GPU, and each holds half a gigabyte of it. Threads do neither.
    if (inventory_.is_gpu_exclusive || inventory_.samples_on_gpu) options_.count = 1;
  } catch (const WorkerLost& loss) {
    if (spec_.is_builtin())
      throw std::runtime_error(cat("the worker did not start: ", loss.what()));
    throw SubjectFault(cat(spec_.file, " failed while it was loaded: ", loss.what()));
  }
}

Worker Supervisor::make_worker() const {
  return Worker(options_.program, true, [this] {
    if (is_abandoned_) throw Abandoned{};
    if (options_.while_waiting) options_.while_waiting();
  });
}

Query Supervisor::query(Query::Kind kind, const Job& job) const {
  // Once a subject has hung, the other contracts will likely meet the same hang.
  const double timeout = has_hung_
                             ? std::min(options_.timeout, std::max(options_.timeout / 10, 1.0))
                             : options_.timeout;
  return {kind, spec_, options_.store, timeout, job, {.spelling = spec_.spelling}};
}

void Supervisor::spread(size_t count, const std::function<void(const Lane&, size_t)>& work) {
  std::atomic<size_t> next = 0;
  const auto drain = [&](Worker& worker) {
    const Lane lane{
        [&](const Job& job, const JobOptions& options) { return run(worker, job, options); },
        [&](const std::string& subject) { return record(worker, subject); }};
    try {
      for (size_t index = next++; index < count; index = next++) work(lane, index);
    } catch (const Abandoned&) {
      worker.stop();
    } catch (...) {
      is_abandoned_ = true;
      next = count;
      throw;
    }
  };
  std::vector<std::future<void>> others;
  for (size_t i = 1; i < std::min<size_t>(options_.count, count); ++i) {
    others.push_back(std::async(std::launch::async, [&] {
      // A worker dies with the thread that started it.
      Worker worker = make_worker();
      drain(worker);
    }));
  }
  drain(first_worker_);
  for (std::future<void>& other : others) other.get();
}

Result Supervisor::result_of_loss(Worker& worker, Query asked, const WorkerLost& loss,
                                  const Deadline& deadline) {
  Result result{.job = asked.job,
                .verdict = Verdict::fail,
                .failure = failure_of(loss),
                .trial = loss.trial ? loss.trial : loss.call};
  has_hung_ = has_hung_ || loss.hung;
  if (!result.trial || loss.hung || asked.options.only ||
      !find_contract(asked.job.contract).shrinks)
    return result;
  const SubjectSummary& subject =
      *std::ranges::find(inventory_.subjects, asked.job.subject, &SubjectSummary::name);
  const double seconds = std::min(kShrinkSeconds, deadline.seconds_left());
  asked.options.seconds.reset();
  result.trial = shrink(*result.trial, subject.shapes, seconds, [&](const Trial& trial) {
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

Result Supervisor::run(Worker& worker, const Job& job, const JobOptions& options) {
  const Stopwatch watch;
  const Deadline deadline(options.most_seconds);
  Query asked = query(Query::Kind::check, job);
  asked.options = options;
  Result result;
  try {
    result = worker.ask(asked).result;
  } catch (const WorkerLost& loss) {
    result = result_of_loss(worker, asked, loss, deadline);
  } catch (const Unavailable& reason) {
    result = {.job = asked.job, .reason = cat("no usable GPU: ", reason.what()), .needs_gpu = true};
  }
  result.seconds = watch.seconds();
  if (result.trial)
    result.token = make_token({spec_, options_.store, result.job, options.effort, *result.trial});
  // A kernel that reported an error may have left one behind in its CUDA runtime.
  if (result.failure &&
      (result.failure->is_fault || find_contract(asked.job.contract).scope == Scope::gpu))
    worker.stop();
  return result;
}

Recording Supervisor::record(Worker& worker, const std::string& subject) const {
  try {
    return worker.ask(query(Query::Kind::record, {subject})).recording;
  } catch (const WorkerLost& loss) {
    throw SubjectFault(failure_of(loss).seen);
  }
}

}  // namespace rngcheck::contracts
