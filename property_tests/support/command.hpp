#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "contracts/support/files.hpp"

namespace rngcheck::testing {

using Words = std::vector<std::string>;

struct Ran {
  /// Negative for the signal that ended it.
  int exit_code;
  std::string out;
  std::string err;
  long peak_kilobytes;
};

/// The binary beside the test program.
std::string rngcheck_binary();
std::string source_path(const std::string& relative);

/// Runs that binary. `in_child` is called between fork and exec, and `meanwhile` gets its pid.
Ran rngcheck(const Words& arguments, void (*in_child)() = nullptr,
             const std::function<void(int)>& meanwhile = {});

/// Expects exit code 2, nothing on standard output, and one line that contains `words`.
void expect_refused(const Words& arguments, const std::string& words);

/// A folder whose name has spaces, quotes and other things that a shell would act on.
class Scratch {
 public:
  Scratch();
  std::string path(const std::string& name) const { return (path_ / name).string(); }
  /// Returns the file's path.
  std::string write(const std::string& name, const std::string& text) const;

 private:
  contracts::TemporaryFolder parent_;
  std::filesystem::path path_;
};

Words operator+(Words first, const Words& second);

}  // namespace rngcheck::testing
