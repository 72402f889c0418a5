#include "contracts/run/side_by_side.hpp"
#include "contracts/support/home_thread.hpp"

#include <algorithm>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <future>
#include <mutex>
#include <optional>
#include <vector>

namespace rngcheck::contracts {
namespace {

int64_t elements_of(const Trial& trial) {
  const bool has_next = trial.experiment.kind == Experiment::Kind::next_of;
  return std::max(trial.size(), has_next ? static_cast<int64_t>(trial.experiment.amount) : 0);
}

/// The home thread may as well do all the work of such a trial.
bool is_mostly_calls(const Trial& trial) {
  return elements_of(trial) < 1 << 12 || trial.experiment.kind == Experiment::Kind::bulk;
}

class Queue {
 public:
  Queue(const std::vector<Trial>& trials, int64_t most_elements)
      : trials_(trials), most_elements_(most_elements) {}

  void drain(const std::function<bool(size_t)>& work) {
    while (const std::optional<size_t> index = take()) {
      try {
        finish(*index, work(*index));
      } catch (...) {
        finish(*index, false);
        throw;
      }
    }
  }

 private:
  std::optional<size_t> take() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] {
      return next_ == trials_.size() || elements_ == 0 ||
             elements_ + elements_of(trials_[next_]) <= most_elements_;
    });
    if (next_ == trials_.size()) return std::nullopt;
    elements_ += elements_of(trials_[next_]);
    return next_++;
  }

  void finish(size_t index, bool go_on) {
    const std::scoped_lock lock(mutex_);
    elements_ -= elements_of(trials_[index]);
    if (!go_on) next_ = trials_.size();
    changed_.notify_all();
  }

  const std::vector<Trial>& trials_;
  int64_t most_elements_;
  std::mutex mutex_;
  std::condition_variable changed_;
  size_t next_ = 0;
  int64_t elements_ = 0;
};

}  // namespace

void side_by_side(const std::vector<Trial>& trials, const Crew& crew,
                  const std::function<bool(size_t)>& work) {
  Queue queue(trials, crew.most_elements);
  const int threads = static_cast<int>(std::min<size_t>(crew.threads, trials.size()));
  if (crew.has_home && threads > 1) {
    // One more than the cores, since a guest is idle while it waits for its call.
    return HomeThread::host(threads + 1, [&] {
      queue.drain([&](size_t index) {
        if (!is_mostly_calls(trials[index])) return work(index);
        bool goes_on = false;
        HomeThread::run([&] { goes_on = work(index); });
        return goes_on;
      });
    });
  }
  std::vector<std::future<void>> others;
  for (int i = 1; i < threads; ++i)
    others.push_back(std::async(std::launch::async, [&] { queue.drain(work); }));
  queue.drain(work);
  for (std::future<void>& other : others) other.get();
}

}  // namespace rngcheck::contracts
