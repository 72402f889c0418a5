#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

namespace rngcheck::contracts {

using WallClock = std::chrono::system_clock;

/// Until `time()` gives a later second than it did then. It may lag this clock by a kernel's tick.
inline void wait_for_second_after(WallClock::time_point then) {
  constexpr WallClock::duration kLongest = std::chrono::milliseconds(1020);
  const auto end = std::chrono::floor<std::chrono::seconds>(then) + kLongest;
  std::this_thread::sleep_for(std::min(end - WallClock::now(), kLongest));
}

}  // namespace rngcheck::contracts
