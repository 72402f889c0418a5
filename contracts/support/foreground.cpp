#include "contracts/support/foreground.hpp"

#include <spawn.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <ctime>
#include <string>
#include <vector>

#include "contracts/support/files.hpp"
#include "contracts/support/process.hpp"
#include "contracts/support/signals.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::contracts {
namespace {

/// While it lives, these wait to be taken by `next`.
class HeldSignals {
 public:
  HeldSignals() {
    sigemptyset(&held_);
    for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGCHLD})
      sigaddset(&held_, number);
    std::signal(SIGCHLD, SIG_DFL);
    pthread_sigmask(SIG_BLOCK, &held_, &before_);
  }
  ~HeldSignals() {
    const timespec at_once{};
    while (sigtimedwait(&held_, nullptr, &at_once) > 0) continue;
    pthread_sigmask(SIG_SETMASK, &before_, nullptr);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;

  int next() const { return static_cast<int>(TEMP_FAILURE_RETRY(sigwaitinfo(&held_, nullptr))); }
  const sigset_t& before() const { return before_; }

 private:
  sigset_t held_{};
  sigset_t before_{};
};

/// An idle member of the process group. A signal that it got too went to the whole group, as Ctrl-C
/// does, and passing that on would break into the command's own cleaning up.
class Witness {
 public:
  Witness() {
    std::array<int, 2> ends{};
    checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "socketpair");
    socket_ = Descriptor(ends[0]);
    const Descriptor own_end(ends[1]);
    pid_ = checked(fork(), "fork");
    if (pid_ == 0) answer(own_end.get());
  }
  ~Witness() {
    kill(pid_, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(pid_, nullptr, 0));
  }
  Witness(const Witness&) = delete;
  Witness& operator=(const Witness&) = delete;

  bool got(int signal) const {
    char byte = static_cast<char>(signal);
    return send(socket_.get(), &byte, 1, MSG_NOSIGNAL) == 1 &&
           TEMP_FAILURE_RETRY(read(socket_.get(), &byte, 1)) == 1 && byte != 0;
  }

 private:
  [[noreturn]] void answer(int socket) {
    socket_ = Descriptor();
    prctl(PR_SET_NAME, "signal-witness");  // So that `pkill rngcheck` passes it by.
    for (char byte = 0; read(socket, &byte, 1) == 1; send(socket, &byte, 1, MSG_NOSIGNAL)) {
      sigset_t asked;
      sigemptyset(&asked);
      sigaddset(&asked, byte);
      const timespec patience{.tv_nsec = 50'000'000};
      byte = sigtimedwait(&asked, nullptr, &patience) > 0 ? 1 : 0;
    }
    _exit(0);
  }

  Descriptor socket_;
  pid_t pid_ = 0;
};

}  // namespace

std::string run_in_foreground(const std::vector<std::string>& command,
                              const std::vector<std::string>& environment) {
  const HeldSignals signals;
  const Witness witness;
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  posix_spawnattr_setsigmask(&attributes, &signals.before());
  pid_t pid = 0;
  const int error = spawn(pid, command, environment, nullptr, attributes);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) refuse("cannot start ", command.front(), ": ", std::strerror(error));
  int status = 0;
  while (checked(waitpid(pid, &status, WNOHANG), "waitpid") == 0) {
    const int number = signals.next();
    if (number != SIGCHLD && !witness.got(number)) kill(pid, number);
  }
  if (WIFSIGNALED(status)) return describe_signal(WTERMSIG(status));
  return WEXITSTATUS(status) == 0 ? "" : cat("exit status ", WEXITSTATUS(status));
}

}  // namespace rngcheck::contracts
