#include "contracts/support/memory.hpp"

#include <gtest/gtest.h>

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>

#include "contracts/support/files.hpp"

namespace rngcheck::contracts {
namespace {

uint64_t cap_with(const std::map<std::string, std::string>& files) {
  const TemporaryFolder root;
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories((root.path() / name).parent_path());
    write_file(root.path() / name, text);
  }
  return memory_cap(root.path());
}

TEST(MemoryCap, IsTheLeastOfAContainersLimits) {
  EXPECT_EQ(cap_with({{"proc/self/cgroup", "0::/jobs/ours\n"},
                      {"sys/fs/cgroup/jobs/ours/memory.max", "max\n"},
                      {"sys/fs/cgroup/jobs/memory.max", "5000\n"},
                      {"sys/fs/cgroup/memory.max", "7000\n"}}),
            5000U);
  EXPECT_EQ(cap_with({{"proc/self/cgroup", "5:cpu:/\n4:memory:/docker/1234\n"},
                      {"sys/fs/cgroup/memory/memory.limit_in_bytes", "6000\n"}}),
            6000U);
  EXPECT_GT(cap_with({{"proc/self/cgroup", "0::/\n"}, {"sys/fs/cgroup/memory.max", "max\n"}}),
            1U << 28);
}

}  // namespace
}  // namespace rngcheck::contracts
