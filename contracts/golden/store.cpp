#include "contracts/golden/store.hpp"

#include <algorithm>
#include <set>

#include "contracts/support/files.hpp"

namespace rngcheck::contracts {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kFormatVersion = 1;
constexpr const char* kMagic = "rngcheck-golden";
constexpr const char* kOwnFile = "cases.golden";
constexpr const char* kUpstreamFolder = "upstream";

std::vector<GoldenCase> read_cases(const fs::path& path, bool is_own) {
  const std::vector<Line> lines = read_lines(path);
  const auto damaged = [&](int number, std::string_view what) {
    refuse(path.string(), ':', number, ": ", what, "; restore the file from version control");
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
    std::vector<GoldenCase> read = read_cases(path, is_own);
    if (is_own) own_cases_ = read;
    for (GoldenCase& pinned : read) cases_[pinned.subject].push_back(std::move(pinned));
  }
  is_complete_ |= cases_.empty();
}

std::vector<const GoldenCase*> GoldenStore::find(const std::string& subject,
                                                 const Trial& trial) const {
  std::vector<const GoldenCase*> found;
  if (!cases_.contains(subject)) return found;
  for (const GoldenCase& pinned : cases_.at(subject)) {
    if (pinned.trial == trial) found.push_back(&pinned);
  }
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

void write_own_cases(const fs::path& folder, std::vector<GoldenCase> cases) {
  std::ranges::sort(cases, {}, [](const GoldenCase& pinned) {
    return std::tuple(pinned.subject, pinned.trial.size(), pinned.key(), pinned.recorded_from);
  });
  std::string text = cat(kMagic, ' ', kFormatVersion, "\n# Written by `rngcheck golden update`.\n");
  for (const GoldenCase& pinned : cases) text += cat(pinned, '\n');
  write_file(folder / kOwnFile, text + "end\n");
}

}  // namespace rngcheck::contracts
