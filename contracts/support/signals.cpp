#include "contracts/support/signals.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <initializer_list>
#include <map>
#include <string>
#include <utility>

#include "rngcheck/text.hpp"

namespace rngcheck::contracts {
namespace {

constinit std::atomic<int> interrupting_signal = 0;

/// A handler can take no lock. No verb writes more than two files at once.
constinit std::array<std::atomic<const char*>, 8> doomed_paths{};

/// Unlike an ignored signal, a handled one is back to its default in a child.
void handle(std::initializer_list<int> signals, void (*handler)(int), int flags) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = flags;
  for (const int number : signals) {
    struct sigaction before{};
    sigaction(number, nullptr, &before);
    if (before.sa_handler != SIG_IGN) sigaction(number, &action, nullptr);
  }
}

/// A second one ends the process at once.
void handle_interrupts(void (*handler)(int)) {
  handle({SIGINT, SIGTERM, SIGHUP}, handler, SA_RESETHAND);
}

void replace_doomed(const char* from, const char* to) {
  for (std::atomic<const char*>& slot : doomed_paths) {
    if (const char* expected = from; slot.compare_exchange_strong(expected, to)) return;
  }
}

}  // namespace

void defer_interrupts() {
  handle_interrupts([](int number) { interrupting_signal = number; });
}

void throw_if_interrupted() {
  if (interrupting_signal != 0) throw Interrupted{interrupting_signal};
}

void heed_interrupts_at_once() {
  handle_interrupts([](int number) {
    for (const char* path : doomed_paths) {
      if (path != nullptr) unlink(path);
    }
    std::raise(number);
  });
}

void survive_failed_writes() {
  handle({SIGPIPE, SIGXFSZ}, [](int /*number*/) {}, SA_RESTART);
}

DoomedFile::DoomedFile(std::string path) : path_(std::move(path)) {
  replace_doomed(nullptr, path_.c_str());
}

DoomedFile::~DoomedFile() { replace_doomed(path_.c_str(), nullptr); }

std::string describe_signal(int number) {
  // glibc has the names only from 2.32 on.
  static const std::map<int, const char*> names = {
      {SIGABRT, "SIGABRT"}, {SIGALRM, "SIGALRM"}, {SIGBUS, "SIGBUS"},   {SIGFPE, "SIGFPE"},
      {SIGHUP, "SIGHUP"},   {SIGILL, "SIGILL"},   {SIGINT, "SIGINT"},   {SIGKILL, "SIGKILL"},
      {SIGPIPE, "SIGPIPE"}, {SIGQUIT, "SIGQUIT"}, {SIGSEGV, "SIGSEGV"}, {SIGSYS, "SIGSYS"},
      {SIGTERM, "SIGTERM"}, {SIGTRAP, "SIGTRAP"}, {SIGXCPU, "SIGXCPU"}, {SIGXFSZ, "SIGXFSZ"}};
  return cat(names.contains(number) ? names.at(number) : cat("signal ", number), " (",
             strsignal(number), ')');
}

}  // namespace rngcheck::contracts
