#include "contracts/support/memory.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "rngcheck/text.hpp"

namespace rngcheck::contracts {
namespace {

namespace fs = std::filesystem;

/// The least of the limits on a control group and on those above it.
uint64_t limit_of_group(const fs::path& mount, fs::path group, const char* file) {
  uint64_t least = UINT64_MAX;
  for (;; group = group.parent_path()) {
    if (uint64_t limit = 0; std::ifstream(mount / group / file) >> limit)
      least = std::min(least, limit);
    if (group.empty()) return least;
  }
}

}  // namespace

uint64_t memory_cap(const fs::path& root) {
  uint64_t cap = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0)
      cap = std::min<uint64_t>(cap, limit.rlim_cur);
  }
  const fs::path mount = root / "sys/fs/cgroup";
  std::ifstream groups(root / "proc/self/cgroup");
  // Each line is ID:CONTROLLERS:PATH, without controllers in version 2.
  for (std::string line; std::getline(groups, line);) {
    const std::vector<std::string> fields = split(line, ':');
    if (fields.size() != 3) continue;
    const fs::path group = fs::path(fields[2]).relative_path();
    if (fields[1].empty()) cap = std::min(cap, limit_of_group(mount, group, "memory.max"));
    if (fields[1] == "memory")
      cap = std::min(cap, limit_of_group(mount / "memory", group, "memory.limit_in_bytes"));
  }
  return cap;
}

std::string out_of_memory() {
  return cat("out of memory: that takes more than the ", size_text(memory_cap()),
             " that this process may have");
}

std::string size_text(uint64_t count) {
  const auto bytes = static_cast<double>(count);
  return bytes < 0x1p30 ? cat(rounded(bytes / 0x1p20, 4), " MiB")
                        : cat(rounded(bytes / 0x1p30, 4), " GiB");
}

}  // namespace rngcheck::contracts
