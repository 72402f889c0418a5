// The failures that a user accepts for now.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace rngcheck::contracts {

/// Of an audit's or a trace's. Refuses any other.
std::string contract_name(std::string_view typed);

struct KnownFailure {
  /// A glob of subjects or a pytest node id, as it was written.
  std::string pattern;
  std::string contract;
  std::string why;
  /// `FILE:LINE`, if it is from a file.
  std::string place;
  /// Those of this audit's subjects that it is for.
  std::vector<std::string> subjects;

  /// Sets `subjects`. `test` is the pytest test that audits them, if any; see `selects_test`.
  void choose_among(const std::vector<std::string>& names, const std::string& test);
};

/// Each line is `CONTRACT` or `SUBJECT CONTRACT`, and then perhaps `# why`.
std::vector<KnownFailure> read_known_failures(const std::filesystem::path& path);

}  // namespace rngcheck::contracts
