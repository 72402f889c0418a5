// Times several ways of doing one job in turns, so that all meet the same state of the machine.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace rngcheck::bench {

/// Makes so many calls, and returns the seconds that they took together.
using Timer = std::function<double(int calls)>;

struct Contender {
  std::string name;
  Timer timer;
};

/// The seconds that one call takes.
struct Timing {
  std::string name;
  double median = 0;
  /// The range between the quartiles, as a share of the median.
  double spread = 0;
  int samples = 0;
};

Timer host_timer(std::function<void()> call);
/// Device time alone: the stream is held back while `call` queues its work.
Timer stream_timer(void* stream, std::function<void()> call);

/// A contender that is very slow gets fewer than `samples`, but three if that many are asked for.
std::vector<Timing> measure(const std::vector<Contender>& contenders, int samples);

}  // namespace rngcheck::bench
