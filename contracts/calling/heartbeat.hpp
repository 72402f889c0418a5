// How a supervisor learns what a worker was doing when it crashed or hung.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>

#include "contracts/model/trial.hpp"

namespace rngcheck::contracts {

/// Lives in memory that both processes share.
struct Heartbeat {
  using Text = std::array<char, 2048>;

  /// Changes whenever the worker gets on.
  std::atomic<uint64_t> beats;
  std::atomic<int> calls_in_flight;
  /// What the call in flight may take on top of the timeout.
  std::atomic<double> extra_seconds;
  /// The trial being checked, and the last call of the subject that it made.
  Text trial;
  Text call;

  static std::optional<Trial> read(const Text& text);
};

/// From now on this process reports to `heartbeat`. Until then the functions below do nothing.
void attach_heartbeat(Heartbeat* heartbeat);

/// Null between trials.
void announce_trial(const Trial* trial);

/// The last call since then, if this process has a heartbeat.
std::optional<Trial> last_call();

/// Marks the time during which the subject's own code runs.
class InSubject {
 public:
  InSubject(const Trial* call, double extra_seconds);
  ~InSubject();
  InSubject(const InSubject&) = delete;
  InSubject& operator=(const InSubject&) = delete;
};

}  // namespace rngcheck::contracts
