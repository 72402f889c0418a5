#include "contracts/support/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "contracts/support/signals.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::contracts {
namespace {

std::vector<char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_with(const std::vector<std::string>& additions) {
  std::vector<std::string> all = additions;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view name(*entry, std::strcspn(*entry, "=") + 1);
    const auto replaces = [&](const std::string& added) { return added.starts_with(name); };
    if (std::ranges::none_of(additions, replaces)) all.emplace_back(*entry);
  }
  return all;
}

}  // namespace

int checked(int result, const char* action) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), action);
  return result;
}

int spawn(pid_t& pid, const std::vector<std::string>& command,
          const std::vector<std::string>& environment, const posix_spawn_file_actions_t* actions,
          const posix_spawnattr_t& attributes) {
  const std::vector<std::string> all = environment_with(environment);
  return posix_spawnp(&pid, command.front().c_str(), actions, &attributes,
                      c_strings(command).data(), c_strings(all).data());
}

bool find_program(const std::string& name) {
  const auto is_runnable = [](const std::string& path) { return access(path.c_str(), X_OK) == 0; };
  if (name.find('/') != std::string::npos) return is_runnable(name);
  const char* const folders = std::getenv("PATH");
  return std::ranges::any_of(
      split(folders != nullptr ? folders : "/bin:/usr/bin", ':'),
      [&](const std::string& folder) { return is_runnable(cat(folder, '/', name)); });
}

Child::Child(const std::vector<std::string>& command, const Options& options) : options_(options) {
  std::array<int, 2> ends{};
  checked(pipe2(ends.data(), O_CLOEXEC), "pipe");
  output_pipe_ = Descriptor(ends[0]);
  const Descriptor writing_end(ends[1]);
  checked(fcntl(output_pipe_.get(), F_SETFL, O_NONBLOCK), "fcntl");

  // Copies above the numbers that they are to get, so that no dup2 overwrites the next one's
  // source.
  std::vector<Descriptor> passed;
  passed.reserve(options.descriptors.size());
  for (const int descriptor : options.descriptors) {
    passed.emplace_back(checked(fcntl(descriptor, F_DUPFD_CLOEXEC, 16), "fcntl"));
  }

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, writing_end.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, writing_end.get(), STDERR_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  for (size_t i = 0; i < passed.size(); ++i) {
    posix_spawn_file_actions_adddup2(&actions, passed[i].get(), static_cast<int>(3 + i));
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  if (options.own_group) posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const int error = spawn(pid_, command, options.environment, &actions, attributes);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0)
    throw std::system_error(error, std::generic_category(), cat("cannot start ", command.front()));
}

Child::~Child() {
  // It is not reaped before now, so its number cannot have gone to another process.
  if (options_.own_group) kill(-pid_, SIGKILL);
  kill(pid_, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(pid_, nullptr, 0));
}

void Child::drain() {
  std::array<char, 1 << 16> buffer;
  const ssize_t count = read(output_pipe_.get(), buffer.data(), buffer.size());
  if (count == 0) output_pipe_ = Descriptor();
  if (count <= 0) return;
  output_.append(buffer.data(), count);
  if (output_.size() > options_.output_limit)
    output_.erase(0, output_.size() - options_.output_limit);
}

bool Child::wait_for(int descriptor) {
  throw_if_interrupted();
  std::array<pollfd, 2> watched = {{{descriptor, POLLIN, 0}, {output_pipe_.get(), POLLIN, 0}}};
  const bool is_ending = descriptor < 0 && output_pipe_.get() < 0;
  if (poll(watched.data(), watched.size(), is_ending ? 1 : 50) <= 0) return false;
  if (watched[1].revents != 0) drain();
  return watched[0].revents != 0;
}

std::optional<std::string> Child::ending() {
  siginfo_t status{};
  checked(waitid(P_PID, pid_, &status, WEXITED | WNOHANG | WNOWAIT), "waitid");
  if (status.si_pid == 0) return std::nullopt;
  drain();
  if (status.si_code == CLD_EXITED) return cat("exit status ", status.si_status);
  return describe_signal(status.si_status);
}

Finished run_program(const std::vector<std::string>& command,
                     std::vector<std::string> environment) {
  Child child(command, {.environment = std::move(environment)});
  std::optional<std::string> ending;
  while (!(ending = child.ending())) child.wait_for(-1);
  return {*ending == "exit status 0", child.output()};
}

}  // namespace rngcheck::contracts
