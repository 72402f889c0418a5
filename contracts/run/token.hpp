#pragma once

#include <string>
#include <string_view>
#include "contracts/run/result.hpp"
#include "contracts/subjects/loading.hpp"

namespace rngcheck::contracts {

/// All that it takes to see one failure again.
struct Replay {
  LoadSpec spec;
  std::string store;
  Job job;
  Effort effort = Effort::standard;
  Trial trial;
  /// The folder that paths in the compiler flags are relative to, if there are any flags.
  std::string folder;
};

/// One word that needs no quoting in a shell, and holds absolute paths.
std::string make_token(const Replay& replay);
/// Refuses a token that is cut short or altered.
Replay parse_token(std::string_view token);

}  // namespace rngcheck::contracts
