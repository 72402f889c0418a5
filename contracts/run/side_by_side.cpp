#include "contracts/run/side_by_side.hpp"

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

/// The statistics take about 60 bytes an element.
constexpr int64_t kMostElementsAtOnce = 17'000'000;

class Queue {
 public:
  explicit Queue(const std::vector<Trial>& trials) : trials_(trials) {}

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
             elements_ + trials_[next_].size() <= kMostElementsAtOnce;
    });
    if (next_ == trials_.size()) return std::nullopt;
    elements_ += trials_[next_].size();
    return next_++;
  }

  void finish(size_t index, bool go_on) {
    const std::scoped_lock lock(mutex_);
    elements_ -= trials_[index].size();
    if (!go_on) next_ = trials_.size();
    changed_.notify_all();
  }

  const std::vector<Trial>& trials_;
  std::mutex mutex_;
  std::condition_variable changed_;
  size_t next_ = 0;
  int64_t elements_ = 0;
};

}  // namespace

void side_by_side(const std::vector<Trial>& trials, int threads,
                  const std::function<bool(size_t)>& work) {
  Queue queue(trials);
  std::vector<std::future<void>> others;
  for (int i = 1; i < threads; ++i)
    others.push_back(std::async(std::launch::async, [&] { queue.drain(work); }));
  queue.drain(work);
  for (std::future<void>& other : others) other.get();
}

}  // namespace rngcheck::contracts
