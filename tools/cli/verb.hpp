#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rngcheck::cli {

struct Option {
  /// `name`, or `name,n` with a short form.
  const char* name;
  /// What its value is called in the help; null for a switch.
  const char* value;
  std::string help;
  bool repeats = false;
};

using Options = std::vector<Option>;

Options operator+(Options first, const Options& second);

/// Values stay text, so that each is parsed with a message of its own and none wraps.
struct Arguments {
  std::map<std::string, std::vector<std::string>> options;
  std::vector<std::string> positional;
  /// What follows `--`.
  std::vector<std::string> passed_on;

  bool has(const std::string& name) const { return options.contains(name); }
  std::vector<std::string> all(const std::string& name) const;
  std::string text(const std::string& name, const std::string& otherwise = "") const;
  /// Refuses if it is not given.
  std::string required(const std::string& name) const;
  /// One of `choices`; the first if it is not given.
  std::string choice(const std::string& name, const std::vector<std::string>& choices) const;
};

struct Verb {
  const char* name;
  const char* usage;
  const char* summary;
  Options options;
  const char* examples;
  /// Returns the exit code.
  int (*run)(const Arguments&);
  size_t least_positional = 0;
  size_t most_positional = 0;
  /// Those after `--`.
  bool passes_words_on = false;
  /// They have to be stopped before an interrupt ends it.
  bool starts_children = true;
};

/// Nothing if help was asked for.
std::optional<Arguments> parse_arguments(const Verb& verb, std::vector<std::string> words);
std::string help_for(const Verb& verb);

/// To standard output. Refuses if that cannot be written.
void print(std::string_view text);

// A file each.
Verb list_verb();
Verb check_verb();
Verb audit_verb();
Verb trace_verb();
Verb replay_verb();
Verb golden_verb();
Verb dump_verb();
Verb explain_verb();
Verb bench_verb();

}  // namespace rngcheck::cli
