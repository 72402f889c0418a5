#pragma once

#include <map>
#include <string>
#include <string_view>

namespace rngcheck::contracts {

/// How a front end writes the names of options, for the messages that mention one.
struct Spelling {
  std::string prefix;
  char between_words = '_';
  std::string suffix;
  std::string before_value = " ";
  /// By the names in AuditOptions, `quick` and `thorough`; `forced_update` is `update` with
  /// `force`.
  std::map<std::string, std::string> exceptions;

  /// `--require-gpu`, `like=`
  std::string of(const std::string& option) const;
  /// `--require graph`, `require=graph`
  std::string of(const std::string& option, std::string_view value) const;
};

}  // namespace rngcheck::contracts
