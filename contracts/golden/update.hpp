#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "contracts/golden/standard_cases.hpp"
#include "contracts/model/spelling.hpp"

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

struct UpdateOptions {
  /// False only tells what would change.
  bool writes = true;
  /// Cases may be changed and removed, not just added.
  bool force = false;
  /// If set, the cases of all other subjects are obsolete.
  std::optional<std::vector<std::string>> every_subject;
  Spelling spelling;
};

struct UpdateOutcome {
  /// The store now holds the recording.
  bool is_current = false;
  std::string message;
};

/// Brings a store, which need not exist yet, up to the recording. Updates that run at once lose
/// no case.
UpdateOutcome update_store(const std::filesystem::path& folder, Recording recording,
                           const UpdateOptions& options);

}  // namespace rngcheck::contracts
