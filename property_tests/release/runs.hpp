// Runs of the binary that go the same way on every machine.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "property_tests/support/command.hpp"

namespace rngcheck::testing {

Ran run_without_gpus(const Words& arguments);

/// `check GLOB` with a small store, since reading the default one takes longer than most runs.
Words check(const std::string& glob);

/// The leaves of a JSON document, by pointers such as "/results/0/verdict".
class Leaves {
 public:
  explicit Leaves(const std::string& json);

  /// Those whose pointers match `glob`, in order.
  Words all(const std::string& glob) const;
  /// The same, joined by spaces.
  std::string operator[](const std::string& glob) const;

 private:
  std::vector<std::pair<std::string, std::string>> leaves_;
};

/// What a run without GPUs prints with `--format json`. Its exit code must be `exit_code`.
Leaves json_of(Words arguments, int exit_code);

/// The verdicts of a report, by "SUBJECT CONTRACT BACKEND".
std::map<std::string, std::string> verdicts_in(const Leaves& report);

}  // namespace rngcheck::testing
