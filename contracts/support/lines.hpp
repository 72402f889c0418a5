// The text files that people edit: golden stores and lists of known failures.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

namespace rngcheck::contracts {

inline constexpr size_t kMostLineBytes = 1 << 20;
/// Of those that have words.
inline constexpr size_t kMostLines = 1'000'000;
inline constexpr size_t kMostTextBytes = size_t{1} << 29;

struct Line {
  int number;
  std::vector<std::string> words;
  /// From the first word that starts with `#`, as it was written.
  std::string comment;
};

/// The lines that have words or a comment. A byte-order mark, line endings and spacing make no
/// difference. A file past a limit is refused before any of it is taken apart.
std::vector<Line> read_lines_and_comments(const std::filesystem::path& path);

/// Only the lines that have words.
std::vector<Line> read_lines(const std::filesystem::path& path);

}  // namespace rngcheck::contracts
