#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "contracts/run/result.hpp"

namespace rngcheck::contracts {

struct Report {
  /// What was run, such as "audit dropout.cu".
  std::string title;
  /// How hard and where, such as "standard effort, NVIDIA H100".
  std::string conditions;
  /// Those of a subject are next to each other.
  std::vector<Result> results;
  double seconds = 0;
  /// What an update did to the golden store first, or declined to do.
  std::string store_changes;
  /// The lines of the file of known failures that are for none of its subjects.
  std::vector<std::string> unmatched_known;
  /// How a traced command ended, if it failed.
  std::string failed_command;
  /// Its subjects are lines and ops of one program, not a list to be summed up.
  bool lists_each_result = false;

  size_t count(Verdict verdict) const;
  /// 0 if all held, 1 if a contract is broken, 2 if a traced command failed, 77 if nothing could
  /// run or too little was decided.
  int exit_code() const;
  /// `12 passed, 1 failed, 3 skipped`, and how many are known.
  std::string tally() const;
  /// What keeps an audit with no failure from being ok, and how to get a verdict; or nothing.
  std::string undecided() const;
  /// Sentences that the verdicts do not say: that one, last, and what is amiss with the options.
  std::vector<std::string> warnings() const;
  /// The results, cut where the subject changes.
  std::vector<std::span<const Result>> by_subject() const;
};

/// Labelled lines that tell of a result's failure: input, seen, usual cause, replay.
std::vector<std::pair<std::string, std::string>> failure_lines(const Result& result);

/// The reason for a verdict, or else what it covers.
std::string summary_of(const Result& result);

struct TextStyle {
  bool colour = false;
  /// A line for each result, not for each subject.
  bool verbose = false;
};

std::string render_text(const Report& report, TextStyle style);
std::string render_json(const Report& report);
std::string render_junit(const Report& report);
/// One page that loads nothing else.
std::string render_html(const Report& report);

/// Refuses a name that `render` does not take.
std::string parse_format(std::string_view typed);
/// `format` is text, json, junit or html.
std::string render(const Report& report, std::string_view format, TextStyle style = {});

}  // namespace rngcheck::contracts
