#pragma once

#include <chrono>
#include <cmath>

namespace rngcheck::contracts {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// A moment by which work should end; by default none.
class Deadline {
 public:
  Deadline() = default;
  explicit Deadline(double seconds_from_now) : seconds_(seconds_from_now) {}

  double seconds_left() const { return seconds_ - watch_.seconds(); }
  bool has_passed() const { return seconds_ != INFINITY && seconds_left() <= 0; }

 private:
  Stopwatch watch_;
  double seconds_ = INFINITY;
};

}  // namespace rngcheck::contracts
