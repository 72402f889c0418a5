// What the checks of a trace give to a report.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace rngcheck::contracts::trace {

/// A line of the user's code, and its part in a finding.
struct Place {
  /// Such as "drawn at".
  std::string role;
  /// `FILE:LINE`.
  std::string line;
  /// Its source, and what called it.
  std::string detail;
};

/// One cause, however often it recurs.
struct Finding {
  /// The `FILE:LINE` to change.
  std::string line;
  bool is_on_gpu = false;
  std::string seen;
  std::string cause;
  std::string fix;
  std::vector<Place> places;
  /// Those that it is about, as indices into the trace's.
  std::vector<uint32_t> draws;
  /// Another check's finding with the same line has the same cause.
  bool may_be_shared = false;
};

struct Judgement {
  std::string contract;
  std::vector<Finding> findings;
  /// How many draws it judged. With none it is a skip.
  int64_t judged = 0;
  /// What held, or why nothing was judged.
  std::string summary;
  std::vector<std::string> notes;
};

/// A generator's draws, by time across and by position in its streams down.
struct Timeline {
  /// A cell shows the last of these that it has.
  static constexpr char kEmpty = '0';
  static constexpr char kDrawn = '1';
  static constexpr char kRepeated = '2';
  static constexpr char kAtFault = '3';

  std::string title;
  double seconds = 0;
  double words = 0;
  int64_t streams = 0;
  int64_t draws = 0;
  std::vector<std::string> rows;
};

}  // namespace rngcheck::contracts::trace
