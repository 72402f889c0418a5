#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "contracts/golden/case.hpp"
#include "contracts/golden/comments.hpp"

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
  const Comments& own_comments() const { return own_comments_; }
  std::vector<const GoldenCase*> find(const std::string& subject, const Trial& trial) const;

  /// The subjects that it has cases of, less these.
  std::vector<std::string> subjects_besides(const std::vector<std::string>& names) const;

  /// Whether every subject must have its standard cases: not so in a folder of recordings alone.
  bool is_complete() const { return is_complete_; }

 private:
  std::map<std::string, std::vector<GoldenCase>> cases_;
  /// By a case's key: the places of it and its likes among the cases of their subject.
  std::multimap<std::string, size_t> places_;
  std::vector<GoldenCase> own_cases_;
  Comments own_comments_;
  bool is_complete_ = true;
};

/// Replaces the store's own cases atomically. Their order makes no difference to the bytes.
void write_own_cases(const std::filesystem::path& folder, std::vector<GoldenCase> cases,
                     const Comments& comments = {});

}  // namespace rngcheck::contracts
