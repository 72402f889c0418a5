#pragma once

#include <string>
#include <vector>

#include "contracts/golden/standard_cases.hpp"

namespace rngcheck::contracts {

/// What `update` would do to a store's own cases.
struct StoreChanges {
  std::vector<GoldenCase> added;
  /// Before and after.
  std::vector<std::pair<GoldenCase, GoldenCase>> changed;
  std::vector<GoldenCase> removed;
  /// The own cases afterwards.
  std::vector<GoldenCase> result;

  bool loses_values() const { return !changed.empty() || !removed.empty(); }
  bool empty() const { return added.empty() && !loses_values(); }
};

StoreChanges plan_update(const GoldenStore& store, const Recording& recording);

/// A line for each case that comes or goes, and for each value that moves.
std::string describe(const StoreChanges& changes);

}  // namespace rngcheck::contracts
