#include "contracts/support/lines.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "contracts/support/files.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::contracts {
namespace {

constexpr std::string_view kSpaces = " \t\r\v\f";

/// Calls `visit` with the number and the trimmed text of each line that is not blank.
void for_each_line(std::string_view text, const auto& visit) {
  const char ending = text.find('\n') == std::string_view::npos ? '\r' : '\n';
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find(ending));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (const size_t first = line.find_first_not_of(kSpaces); first != std::string_view::npos)
      visit(number, line.substr(first, line.find_last_not_of(kSpaces) + 1 - first));
  }
}

void require_within_limits(const std::string& path, std::string_view text) {
  size_t with_words = 0;
  size_t comments = 0;
  for_each_line(text, [&](int number, std::string_view line) {
    if (line.size() > kMostLineBytes) {
      refuse(path, ':', number, ": the line has ", line.size(), " bytes, and the limit is ",
             kMostLineBytes);
    }
    // A store has two lines besides its cases.
    if (++(line.starts_with('#') ? comments : with_words) > kMostLines + 2)
      refuse(path, ':', number, ": the limit is ", kMostLines, " entries, and as many comments");
  });
}

Line take_apart(int number, std::string_view text) {
  Line line{number};
  while (!text.empty() && !text.starts_with('#')) {
    text.remove_prefix(line.words.emplace_back(text.substr(0, text.find_first_of(kSpaces))).size());
    text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
  }
  line.comment = text;
  return line;
}

}  // namespace

std::vector<Line> read_lines_and_comments(const std::filesystem::path& path) {
  std::string text = read_file(path, kMostTextBytes);
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  if (text.find('\0') != std::string::npos) {
    refuse(path.string(), ":1: this is not UTF-8 text; if it is UTF-16, save it as UTF-8");
  }
  require_within_limits(path.string(), text);
  boost::replace_all(text, "\u00A0", " ");  // As text pasted from a web page has.
  std::vector<Line> lines;
  for_each_line(
      text, [&](int number, std::string_view line) { lines.push_back(take_apart(number, line)); });
  return lines;
}

std::vector<Line> read_lines(const std::filesystem::path& path) {
  std::vector<Line> lines = read_lines_and_comments(path);
  std::erase_if(lines, [](const Line& line) { return line.words.empty(); });
  return lines;
}

}  // namespace rngcheck::contracts
