#include "contracts/pulse.hpp"

#include <algorithm>
#include <mutex>

namespace rngcheck::contracts {
namespace {

constinit Pulse* attached = nullptr;
constinit std::mutex writing;

void write(Pulse::Text& text, const Trial* trial) {
  const std::string line = trial != nullptr ? to_text(*trial) : "";
  const std::scoped_lock lock(writing);
  text[line.copy(text.data(), text.size() - 1)] = '\0';
}

}  // namespace

std::optional<Trial> Pulse::read(const Text& text) {
  try {
    return parse_trial(split({text.begin(), std::ranges::find(text, '\0')}, ' '));
  } catch (const InvalidArgument&) {
    return std::nullopt;  // Empty, or overwritten by the subject.
  }
}

std::optional<Trial> last_call() {
  return attached != nullptr ? Pulse::read(attached->call) : std::nullopt;
}

void attach_pulse(Pulse* pulse) { attached = pulse; }

void announce_trial(const Trial* trial) {
  if (attached == nullptr) return;
  write(attached->trial, trial);
  write(attached->call, nullptr);
  ++attached->beats;
}

InSubject::InSubject(const Trial* call, double extra_seconds) {
  if (attached == nullptr) return;
  if (call != nullptr) write(attached->call, call);
  attached->extra_seconds = extra_seconds;
  ++attached->beats;
  ++attached->calls_in_flight;
}

InSubject::~InSubject() {
  if (attached == nullptr) return;
  ++attached->beats;
  --attached->calls_in_flight;
}

}  // namespace rngcheck::contracts
