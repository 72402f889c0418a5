// Child processes, started without a shell and never left running.
#pragma once

#include <spawn.h>
#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "contracts/support/files.hpp"

namespace rngcheck::contracts {

bool find_program(const std::string& name);

/// `posix_spawnp`, with `environment` on top of this process's. Returns its error number.
int spawn(pid_t& pid, const std::vector<std::string>& command,
          const std::vector<std::string>& environment, const posix_spawn_file_actions_t* actions,
          const posix_spawnattr_t& attributes);

class Child {
 public:
  struct Options {
    /// NAME=VALUE, on top of this process's environment.
    std::vector<std::string> environment;
    /// They become the child's descriptors 3, 4 and so on.
    std::vector<int> descriptors;
    /// Whatever it starts is then killed with it.
    bool own_group = true;
    /// How much of the end of its output is kept.
    size_t output_limit = SIZE_MAX;
  };

  Child(const std::vector<std::string>& command, const Options& options);
  ~Child();
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  /// Collects its output for up to a twentieth of a second. True as soon as `descriptor`, if not
  /// negative, can be read.
  bool wait_for(int descriptor);
  /// How it ended, such as "SIGSEGV" or "exit status 3"; nothing while it runs.
  std::optional<std::string> ending();
  /// Standard output and error together.
  const std::string& output() const { return output_; }

 private:
  void drain();

  pid_t pid_ = 0;
  Options options_;
  Descriptor output_pipe_;
  std::string output_;
};

struct Finished {
  bool succeeded;
  std::string output;
};

Finished run_program(const std::vector<std::string>& command, std::vector<std::string> environment);

/// Throws std::system_error for errno if `result` is negative.
int checked(int result, const char* action);

}  // namespace rngcheck::contracts
