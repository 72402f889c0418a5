#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "contracts/model/array.hpp"

namespace rngcheck::contracts {

/// A bar chart, with what was expected drawn over it if `expected` is not empty.
struct Picture {
  std::string title;
  std::string x_label;
  std::vector<double> x;
  std::vector<double> observed;
  std::vector<double> expected;
};

/// Where two outputs, or two parts of one, were found to be related.
struct Link {
  /// The elements are equal under any seed, or start equal runs under `seed`, or start stretches
  /// that correlate.
  enum class Kind { repeat, run, lag };

  Kind kind = Kind::repeat;
  int64_t x_index = 0;
  int64_t y_index = 0;
  uint64_t seed = 0;
};

/// A count that shows a failed fit: of the values in [low, high), among the elements
/// [start::step] of each call, where a negative start is from the end.
struct Miscount {
  int64_t start = 0;
  int64_t step = 1;
  double low = 0;
  double high = 0;
  double expected_share = 0;
  /// How many times as many values as were judged it takes for this count alone to be plainly off.
  int64_t repeats = 1;
};

struct Failure {
  std::string seen;
  /// What usually causes it.
  std::string cause;
  /// The first element at fault, if there is one.
  std::optional<int64_t> index;
  std::optional<Picture> picture;
  /// The subject crashed, hung or reported an error, rather than give a wrong result.
  bool is_fault = false;
  std::optional<Link> link;
  /// Lines in the user's own language that show it.
  std::string code;
  /// A table of what was seen against what was expected.
  std::string counts;
  std::optional<Miscount> miscount;
  /// Two seeds that give the same output.
  std::optional<std::pair<uint64_t, uint64_t>> seeds;
  /// A smaller trial would tell no more, and take long to find.
  bool is_final = false;
  /// One of the trial's many calls, which fails by itself.
  std::optional<Trial> culprit;
  /// Of the trial's calls in a row, how many came before the one at fault.
  uint64_t calls_before = 0;
};

/// `situation: out[3] is ..., expected ...`
Failure failure_from(const Difference& difference, std::string_view situation, std::string cause);

}  // namespace rngcheck::contracts
