#include "contracts/golden/store.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <ranges>
#include <set>
#include <string>
#include <string_view>
#include <system_error>
#include <tuple>
#include <utility>
#include <vector>

#include "contracts/support/files.hpp"
#include "contracts/support/lines.hpp"

namespace rngcheck::contracts {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kFormatVersion = 1;
constexpr const char* kMagic = "rngcheck-golden";
constexpr const char* kOwnFile = "cases.golden";
constexpr const char* kUpstreamFolder = "upstream";

std::vector<GoldenCase> read_cases(const fs::path& path, std::vector<Line> lines, bool is_own) {
  std::erase_if(lines, [](const Line& line) { return line.words.empty(); });
  const auto damaged = [&](int number, std::string_view what) {
    refuse(path.string(), ':', number, ": ", shortened(what, 500),
           "; restore the file from version control");
  };
  if (lines.empty() || lines.front().words.size() != 2 || lines.front().words[0] != kMagic) {
    damaged(lines.empty() ? 1 : lines.front().number, cat("expected '", kMagic, " VERSION'"));
  }
  const std::string place = cat(path.string(), ':', lines.front().number, ": the format version");
  if (const int64_t version = parse_integer(lines.front().words[1], place, 1);
      version > kFormatVersion) {
    refuse(place, " is ", version, " and this build reads up to ", kFormatVersion,
           "; use a newer rngcheck");
  }
  if (lines.back().words != std::vector<std::string>{"end"}) {
    damaged(lines.back().number, "the last line is not 'end', so the file is cut short");
  }

  std::vector<GoldenCase> cases;
  std::set<std::string> keys;
  for (size_t i = 1; i + 1 < lines.size(); ++i) {
    try {
      const GoldenCase& pinned = cases.emplace_back(parse_case(lines[i].words));
      if (!is_own && pinned.recorded_from.empty())
        refuse("only ", kOwnFile, " may hold cases without from=");
      if (pinned.recorded_from.empty() && !keys.insert(pinned.key()).second)
        refuse("this case is there twice");
    } catch (const InvalidArgument& error) {
      damaged(lines[i].number, error.what());
    }
  }
  return cases;
}

std::set<fs::path> golden_files(const fs::path& folder) {
  std::error_code error;
  std::set<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const bool is_hidden = entry.path().filename().string().starts_with('.');
    if (entry.path().extension() == ".golden" && !is_hidden) files.insert(entry.path());
  }
  if (error) {
    refuse("cannot read the golden store ", folder.string(), ": ", error.message());
  }
  return files;
}

}  // namespace

GoldenStore::GoldenStore(const fs::path& folder) {
  std::set<fs::path> files = golden_files(folder);
  const bool has_upstream_folder = fs::is_directory(folder / kUpstreamFolder);
  is_complete_ = files.empty() || has_upstream_folder || files.contains(folder / kOwnFile);
  if (has_upstream_folder) files.merge(golden_files(folder / kUpstreamFolder));
  for (const fs::path& path : files) {
    const bool is_own = path == folder / kOwnFile;
    const std::vector<Line> lines = read_lines_and_comments(path);
    std::vector<GoldenCase> read = read_cases(path, lines, is_own);
    if (is_own) {
      own_cases_ = read;
      own_comments_ = Comments(lines, read);
    }
    for (GoldenCase& pinned : read) {
      std::vector<GoldenCase>& of_subject = cases_[pinned.subject];
      places_.emplace(pinned.key(), of_subject.size());
      of_subject.push_back(std::move(pinned));
    }
  }
  is_complete_ |= cases_.empty();
}

std::vector<const GoldenCase*> GoldenStore::find(const std::string& subject,
                                                 const Trial& trial) const {
  std::vector<const GoldenCase*> found;
  const auto [first, end] = places_.equal_range(GoldenCase{subject, trial}.key());
  for (auto place = first; place != end; ++place)
    found.push_back(&cases_.at(subject)[place->second]);
  return found;
}

std::vector<std::string> GoldenStore::subjects_besides(
    const std::vector<std::string>& names) const {
  std::vector<std::string> others;
  for (const auto& [name, cases] : cases_) {
    if (std::ranges::count(names, name) == 0) others.push_back(name);
  }
  return others;
}

void write_own_cases(const fs::path& folder, std::vector<GoldenCase> cases,
                     const Comments& comments) {
  if (cases.size() > kMostLines)
    refuse("a store holds at most ", kMostLines, " cases; start another");
  std::multimap<std::tuple<std::string, int64_t, std::string, std::string>, GoldenCase> sorted;
  for (GoldenCase& pinned : cases) {
    std::tuple order(pinned.subject, pinned.trial.size(), pinned.key(), pinned.recorded_from);
    sorted.emplace(std::move(order), std::move(pinned));
  }
  std::ranges::move(sorted | std::views::values, cases.begin());
  write_file(folder / kOwnFile, comments.around(cat(kMagic, ' ', kFormatVersion), cases));
}

}  // namespace rngcheck::contracts
