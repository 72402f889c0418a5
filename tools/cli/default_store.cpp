#include "tools/cli/default_store.hpp"

#include <filesystem>
#include <string>

#include "contracts/run/worker.hpp"

namespace rngcheck::cli {

std::string default_store() {
  namespace fs = std::filesystem;
  const fs::path prefix = fs::path(contracts::this_program()).parent_path().parent_path();
  // Installed, or in the build folder of a checkout that may have moved.
  for (const fs::path& folder :
       {prefix / "share/rngcheck/golden", prefix.parent_path() / "golden"}) {
    if (fs::is_directory(folder / "upstream")) return folder.string();
  }
  return RNGCHECK_GOLDEN_DIR;
}

}  // namespace rngcheck::cli
