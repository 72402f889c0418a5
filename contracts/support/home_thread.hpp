// A Python callable may rely on what its thread holds: autocast, a current stream, a compiled
// graph, Ctrl-C. So while other threads do the statistics, that thread makes all the calls for
// them.
#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>

namespace rngcheck::contracts {

class HomeThread {
 public:
  /// Runs `work` on each of `guests` new threads, and serves them until all have ended. Once one
  /// throws, the others are served no more, and this throws the same.
  static void host(int guests, const std::function<void()>& work);

  /// On a guest, has the home thread run `work`, and waits. On any other thread, just runs it.
  static void run(const std::function<void()>& work);

  /// From a guest's next `run` until this is destroyed, no other guest is served.
  class Turn {
   public:
    Turn();
    ~Turn();
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
  };

 private:
  struct Guest;

  static Guest*& this_guest();
  void visit(const std::function<void()>& work);
  void serve();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Guest*> waiting_;
  Guest* holder_ = nullptr;
  int guests_ = 0;
  std::exception_ptr first_error_;
};

}  // namespace rngcheck::contracts
