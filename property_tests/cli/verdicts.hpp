#pragma once

#include <map>
#include <set>
#include <string>

#include "property_tests/support/command.hpp"

namespace rngcheck::testing {

/// What a run with `--format json` reported.
struct Verdicts {
  int exit_code = 0;
  /// Contracts by verdict.
  std::map<std::string, std::set<std::string>> contracts;
  /// The entries that are no pass or skip, as JSON.
  std::string failures;
  /// That of the first failure.
  std::string token;
  std::string all;
};

Verdicts verdicts_of(const Words& arguments, void (*in_child)() = nullptr);

void hide_gpus();

}  // namespace rngcheck::testing
