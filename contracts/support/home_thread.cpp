#include "contracts/support/home_thread.hpp"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

namespace rngcheck::contracts {
namespace {

/// Unwinds a guest that is served no more.
struct TurnedAway {};

std::exception_ptr error_of(const std::function<void()>& work) {
  try {
    work();
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
}

}  // namespace

struct HomeThread::Guest {
  HomeThread& home;
  int turns = 0;
  /// Null once it is done.
  const std::function<void()>* request = nullptr;
  std::exception_ptr error;
  std::condition_variable served;
};

HomeThread::Guest*& HomeThread::this_guest() {
  thread_local Guest* guest = nullptr;
  return guest;
}

void HomeThread::host(int guests, const std::function<void()>& work) {
  HomeThread home;
  std::vector<std::jthread> threads;
  for (int i = 0; i < guests; ++i) {
    const std::scoped_lock lock(home.mutex_);
    try {
      threads.emplace_back([&] { home.visit(work); });
    } catch (const std::system_error&) {
      break;  // Those that have started share the work.
    }
    ++home.guests_;
  }
  threads.empty() ? work() : home.serve();
  threads.clear();
  if (home.first_error_) std::rethrow_exception(home.first_error_);
}

void HomeThread::visit(const std::function<void()>& work) {
  Guest guest{*this};
  this_guest() = &guest;
  std::exception_ptr error = error_of(work);
  this_guest() = nullptr;
  const std::scoped_lock lock(mutex_);
  if (!first_error_) std::swap(first_error_, error);
  --guests_;
  changed_.notify_one();
}

void HomeThread::serve() {
  std::unique_lock lock(mutex_);
  while (guests_ > 0) {
    const auto next = holder_ != nullptr ? std::ranges::find(waiting_, holder_) : waiting_.begin();
    if (next == waiting_.end()) {
      changed_.wait(lock);
      continue;
    }
    Guest& guest = **next;
    waiting_.erase(next);
    if (guest.turns > 0) holder_ = &guest;
    const bool is_open = !first_error_;
    lock.unlock();
    guest.error = is_open ? error_of(*guest.request) : std::make_exception_ptr(TurnedAway{});
    lock.lock();
    guest.request = nullptr;
    guest.served.notify_one();
  }
}

void HomeThread::run(const std::function<void()>& work) {
  Guest* const guest = this_guest();
  if (guest == nullptr) return work();
  std::unique_lock lock(guest->home.mutex_);
  guest->request = &work;
  guest->home.waiting_.push_back(guest);
  guest->home.changed_.notify_one();
  guest->served.wait(lock, [&] { return guest->request == nullptr; });
  lock.unlock();
  if (guest->error) std::rethrow_exception(std::exchange(guest->error, nullptr));
}

HomeThread::Turn::Turn() {
  if (Guest* const guest = this_guest()) ++guest->turns;
}

HomeThread::Turn::~Turn() {
  Guest* const guest = this_guest();
  if (guest == nullptr || --guest->turns > 0) return;
  const std::scoped_lock lock(guest->home.mutex_);
  if (guest->home.holder_ == guest) guest->home.holder_ = nullptr;
  guest->home.changed_.notify_one();
}

}  // namespace rngcheck::contracts
