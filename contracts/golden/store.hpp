#pragma once

#include <filesystem>
#include <map>
#include <vector>

#include "contracts/golden/case.hpp"

namespace rngcheck::contracts {

/// A folder of `*.golden` files; docs/golden.md has the format.
class GoldenStore {
 public:
  /// Refuses a folder that is missing, damaged or from a newer version, with the file and line.
  explicit GoldenStore(const std::filesystem::path& folder);
  GoldenStore() = default;

  /// Every case, by subject.
  const std::map<std::string, std::vector<GoldenCase>>& cases() const { return cases_; }
  /// Those of the file that `update` writes.
  const std::vector<GoldenCase>& own_cases() const { return own_cases_; }
  std::vector<const GoldenCase*> find(const std::string& subject, const Trial& trial) const;

  /// The subjects that it has cases of, less these.
  std::vector<std::string> subjects_besides(const std::vector<std::string>& names) const;

  /// Whether every subject must have its standard cases: not so in a folder of recordings alone.
  bool is_complete() const { return is_complete_; }

 private:
  std::map<std::string, std::vector<GoldenCase>> cases_;
  std::vector<GoldenCase> own_cases_;
  bool is_complete_ = true;
};

/// Replaces the store's own cases atomically. Their order makes no difference to the bytes.
void write_own_cases(const std::filesystem::path& folder, std::vector<GoldenCase> cases);

}  // namespace rngcheck::contracts
