#include "contracts/golden/comments.hpp"

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace rngcheck::contracts {
namespace {

constexpr const char* kOwnComment = "# Written by `rngcheck golden update`.";

/// An update changes a case's results, but not this.
std::string name_of(const GoldenCase& pinned) {
  return pinned.recorded_from.empty() ? pinned.key() : to_text(pinned);
}

}  // namespace

Comments::Comments() : preface_(cat(kOwnComment, '\n')) {}

Comments::Comments(const std::vector<Line>& lines, const std::vector<GoldenCase>& cases) {
  size_t seen = 0;
  std::string above;
  for (size_t i = 0; i < lines.size(); ++i) {
    const Line& line = lines[i];
    if (line.words.empty()) {
      const bool is_own = line.comment == kOwnComment;
      const bool stands_apart = i + 1 < lines.size() && lines[i + 1].number > line.number + 1;
      above += cat(line.comment, stands_apart && !is_own ? "\n\n" : "\n");
      if (seen == 1 && (stands_apart || is_own)) preface_ += std::exchange(above, {});
      continue;
    }
    if (seen > 0 && seen <= cases.size()) of_cases_.emplace_back(name_of(cases[seen - 1]), Tied{});
    Tied& tied = seen == 0 ? header_ : seen <= cases.size() ? of_cases_.back().second : end_;
    tied = {std::exchange(above, {}), line.comment};
    ++seen;
  }
  after_end_ = above;
}

std::string Comments::around(const std::string& header,
                             const std::vector<GoldenCase>& cases) const {
  std::map<std::string, Tied> kept;
  for (const GoldenCase& pinned : cases) kept[name_of(pinned)];
  std::string orphans;
  for (const auto& [name, tied] : of_cases_) {
    orphans += tied.above;
    const auto place = kept.find(name);
    if (place != kept.end()) place->second.above += std::exchange(orphans, {});
    if (place != kept.end() && place->second.beside.empty()) {
      place->second.beside = tied.beside;
    } else if (!tied.beside.empty()) {
      orphans += cat(tied.beside, '\n');
    }
  }

  const auto written = [](const Tied& tied, std::string_view line) {
    return cat(tied.above, line, tied.beside.empty() ? "" : "  ", tied.beside, '\n');
  };
  std::string text = written(header_, header) + preface_;
  for (const GoldenCase& pinned : cases)
    text += written(std::exchange(kept.at(name_of(pinned)), {}), to_text(pinned));
  return cat(text, orphans, written(end_, "end"), after_end_);
}

}  // namespace rngcheck::contracts
