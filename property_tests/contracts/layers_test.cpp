// Holds every #include in the tree to the layers of docs/architecture.md.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "contracts/support/files.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::contracts {
namespace {

namespace fs = std::filesystem;

/// From the top down. A file may include those of its own folder and of the layers below it, but
/// not those of another folder in its layer.
const std::vector<std::vector<std::string>>& layers() {
  static const std::vector<std::vector<std::string>> all = {
      {"property_tests/"},
      {"tools/"},
      {"contracts/audit.", "contracts/tracing."},
      {"contracts/reports/"},
      {"contracts/run/"},
      {"contracts/trace/"},
      {"contracts/subjects/"},
      {"contracts/checks/"},
      {"contracts/golden/"},
      {"contracts/planning/"},
      {"contracts/laws/"},
      {"contracts/statistics/"},
      {"contracts/calling/"},
      {"contracts/device/"},
      {"contracts/model/"},
      {"contracts/support/"},
      {"contracts/include/"},
      {"impl/profiles/"},
      {"impl/api/"},
      {"impl/reference/", "impl/cpu/", "impl/cuda/"},
      {"impl/shared/"},
      {"impl/base/"},
      {"impl/include/"},
  };
  return all;
}

struct Place {
  size_t depth;
  std::string folder;
};

std::optional<Place> place_of(const std::string& file) {
  for (size_t depth = 0; depth < layers().size(); ++depth) {
    for (const std::string& folder : layers()[depth]) {
      if (file.starts_with(folder)) return Place{depth, folder};
    }
  }
  return std::nullopt;
}

bool may_include(const std::string& file, const std::string& included) {
  const std::optional<Place> from = place_of(file);
  const std::optional<Place> to = place_of(included);
  if (!from || !to) return from && from->depth == 0;
  // The reference is a second opinion, so it runs none of the tuned back ends' code.
  if (from->folder == "impl/reference/" && to->folder == "impl/shared/") return false;
  return from->folder == to->folder || from->depth < to->depth;
}

/// The files of the tree that `file` includes, as paths from `root`.
std::vector<std::string> includes_of(const fs::path& root, const fs::path& file) {
  std::vector<std::string> found;
  for (const std::string& line : split(read_file(root / file), '\n')) {
    const size_t open = line.find_first_of("\"<");
    if (!line.starts_with('#') || line.find("include") > open || open == line.npos) continue;
    const std::string name = line.substr(open + 1, line.find_first_of("\">", open + 1) - open - 1);
    for (const fs::path& base :
         std::vector<fs::path>{file.parent_path(), "", "impl/include", "contracts/include",
                               "tools/testing/include"}) {
      if (!fs::is_regular_file(root / base / name)) continue;
      found.push_back((base / name).lexically_normal().string());
      break;
    }
  }
  return found;
}

std::vector<std::string> violations(const fs::path& root) {
  const std::vector<std::string> endings = {".h", ".c", ".hpp", ".cpp", ".cuh", ".cu"};
  std::vector<std::string> found;
  for (const char* top : {"impl", "contracts", "tools", "property_tests"}) {
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root / top)) {
      if (std::ranges::count(endings, entry.path().extension().string()) == 0) continue;
      const std::string file = entry.path().lexically_relative(root).string();
      if (!place_of(file)) found.push_back(cat(file, " is in no layer"));
      for (const std::string& included : includes_of(root, file)) {
        if (!may_include(file, included)) found.push_back(cat(file, " -> ", included));
      }
    }
  }
  return found;
}

TEST(Layers, NoIncludeGoesUpwardOrSideways) {
  EXPECT_THAT(violations(RNGCHECK_SOURCE_DIR), ::testing::IsEmpty());
}

TEST(Layers, EachKindOfViolationIsSeen) {
  const TemporaryFolder root;
  const std::vector<std::pair<std::string, std::string>> files = {
      {"impl/base/a.hpp", "#include <vector>\n#include \"contracts/model/m.hpp\""},
      {"impl/shared/s.hpp", "#include \"impl/base/a.hpp\""},
      {"impl/cpu/c.hpp", "#include \"impl/shared/s.hpp\""},
      {"impl/cuda/k.cu", "#include \"../cpu/c.hpp\"  // relative"},
      {"impl/reference/r.cpp", "#  include <impl/shared/s.hpp>"},
      {"impl/misc/x.cpp", ""},
      {"contracts/model/m.hpp", "#include \"rngcheck/t.hpp\""},
      {"tools/testing/include/rngcheck/t.hpp", ""},
      {"property_tests/p.cpp", "#include \"impl/cpu/c.hpp\""}};
  for (const auto& [name, text] : files) {
    fs::create_directories((root.path() / name).parent_path());
    write_file(root.path() / name, text);
  }
  EXPECT_THAT(violations(root.path()),
              ::testing::UnorderedElementsAre(
                  "impl/base/a.hpp -> contracts/model/m.hpp", "impl/cuda/k.cu -> impl/cpu/c.hpp",
                  "impl/reference/r.cpp -> impl/shared/s.hpp", "impl/misc/x.cpp is in no layer",
                  "contracts/model/m.hpp -> tools/testing/include/rngcheck/t.hpp"));
}

}  // namespace
}  // namespace rngcheck::contracts
