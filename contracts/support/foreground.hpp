// Running a command as if this process were not between it and the terminal.
#pragma once

#include <string>
#include <vector>

namespace rngcheck::contracts {

/// It has this process's streams and group, and gets each signal that is sent here once.
/// `environment` is NAME=VALUE, on top of this process's. Returns how it ended, such as
/// "exit status 3", or nothing for a success. Refuses a command that cannot be started.
std::string run_in_foreground(const std::vector<std::string>& command,
                              const std::vector<std::string>& environment);

}  // namespace rngcheck::contracts
