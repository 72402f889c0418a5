// Shows counts against what was expected, as a table and as a picture.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "contracts/model/cells.hpp"
#include "contracts/model/failure.hpp"

namespace rngcheck::contracts {

/// `1234`, `2.5`
std::string count_text(double expected);

/// For `Miscount::repeats`.
int64_t repeats_to_show(double count, double expected_share, double total);

/// `group` names the elements that were counted.
Picture histogram(const Cells& cells, std::span<const int64_t> counts, const std::string& group);
std::string cell_table(const Cells& cells, std::span<const int64_t> counts);

struct ClassCounts {
  std::string table;
  /// Only for a few classes.
  std::optional<Picture> picture;
  /// The single class that is furthest off.
  Miscount worst;
  /// The least likely classes, as a whole, are further off than that.
  bool tail_is_worst = false;
};

ClassCounts class_table(std::span<const int64_t> counts, std::span<const double> expected);

/// With that many digits besides those that all edges share.
std::string edge_text(const Cells& cells, double edge, int digits);

}  // namespace rngcheck::contracts
