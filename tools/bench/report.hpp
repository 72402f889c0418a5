#pragma once

#include <string>
#include <string_view>
#include <vector>
#include "tools/bench/harness.hpp"
#include "tools/bench/plan.hpp"

namespace rngcheck::bench {

struct Report {
  std::string host;
  /// Empty if none was used.
  std::string gpu;
  std::vector<Outcome> outcomes;
  std::vector<HarnessTiming> audits;
  /// What was left out and why, and the peers' versions.
  std::vector<std::string> notes;
};

// The table is printed as it grows.
std::string table_head(std::string_view hardware);
std::string table_rows(const Outcome& outcome);
std::string table_of(const HarnessTiming& audit);

std::string to_json(const Report& report);
/// Bandwidth against size: a chart for each job that was run at several sizes.
std::string to_svg(const Report& report);

}  // namespace rngcheck::bench
