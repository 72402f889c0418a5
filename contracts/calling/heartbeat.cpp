#include "contracts/calling/heartbeat.hpp"

#include <algorithm>
#include <mutex>
#include <optional>
#include <string>

namespace rngcheck::contracts {
namespace {

constinit Heartbeat* attached = nullptr;
constinit std::mutex writing;

/// Threads check different trials, and a crash belongs to that of the thread in the subject.
std::string& trial_of_this_thread() {
  thread_local std::string text;
  return text;
}

void write(Heartbeat::Text& text, const std::string& line) {
  const std::scoped_lock lock(writing);
  text[line.copy(text.data(), text.size() - 1)] = '\0';
}

}  // namespace

std::optional<Trial> Heartbeat::read(const Text& text) {
  try {
    return parse_trial(split({text.begin(), std::ranges::find(text, '\0')}, ' '));
  } catch (const InvalidArgument&) {
    return std::nullopt;  // Empty, or overwritten by the subject.
  }
}

std::optional<Trial> last_call() {
  return attached != nullptr ? Heartbeat::read(attached->call) : std::nullopt;
}

void attach_heartbeat(Heartbeat* heartbeat) { attached = heartbeat; }

void announce_trial(const Trial* trial) {
  if (attached == nullptr) return;
  trial_of_this_thread() = trial != nullptr ? to_text(*trial) : "";
  if (attached->calls_in_flight > 0) return;
  write(attached->trial, trial_of_this_thread());
  write(attached->call, "");
  ++attached->beats;
}

InSubject::InSubject(const Trial* call, double extra_seconds) {
  if (attached == nullptr) return;
  if (call != nullptr) write(attached->call, to_text(*call));
  if (!trial_of_this_thread().empty()) write(attached->trial, trial_of_this_thread());
  // A short callback must not take away the time of a long call around or beside it.
  const double granted = attached->calls_in_flight > 0 ? attached->extra_seconds.load() : 0;
  attached->extra_seconds = std::max(extra_seconds, granted);
  ++attached->beats;
  ++attached->calls_in_flight;
}

InSubject::~InSubject() {
  if (attached == nullptr) return;
  ++attached->beats;
  --attached->calls_in_flight;
}

}  // namespace rngcheck::contracts
