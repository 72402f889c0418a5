// What is left when a run is interrupted, or loses its reader.
#include <gmock/gmock.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <iterator>
#include <thread>

#include "property_tests/support/command.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::testing {
namespace {

namespace fs = std::filesystem;
using contracts::read_file;
using ::testing::HasSubstr;

void close_the_reader() {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) _exit(127);
  close(ends[0]);
  dup2(ends[1], STDOUT_FILENO);
  std::signal(SIGPIPE, SIG_DFL);
}

TEST(Ending, AnInterruptEndsASkipThatWouldTakeYears) {
  for (const char* call :
       {"torch-cpu --op uniform", "paddle-cpu --op normal", "curand-mtgp32 --op bits"}) {
    for (const int signal : {SIGINT, SIGTERM}) {
      const Scratch scratch;
      const Words command =
          split(cat("dump --seed 0 --n 1e17 --first 9e16 --count 1 --profile ", call), ' ') +
          Words{"-o", scratch.path("x.npy"), "--save-state", scratch.path("state")};
      const auto allow_interrupts = [] {
        std::signal(SIGINT, SIG_DFL);
        alarm(60);  // So that a run that ignores them fails this test, and does not hang it.
      };
      const Ran ran = rngcheck(command, allow_interrupts, [&](int pid) {
        const auto drafts = [&] {
          return std::distance(fs::directory_iterator(scratch.path("")), {});
        };
        for (int waited = 0; waited < 3000 && drafts() < 2; ++waited)
          std::this_thread::sleep_for(std::chrono::milliseconds(20));
        kill(pid, signal);
      });
      EXPECT_EQ(ran.exit_code, -signal) << call << ran.err;
      EXPECT_TRUE(fs::is_empty(scratch.path(""))) << call;
    }
  }
}

TEST(Ending, AClosedPipeCostsNeitherTheReportNorTheCleanUp) {
  const contracts::TemporaryFolder temporary;
  const Scratch scratch;
  const Words command = {
      "audit",    source_path("examples/faulty.cpp"), "--quick", "--contract", "disjoint",
      "--report", scratch.path("audit.html")};
  static std::string folder;
  folder = temporary.path().string();
  const Ran ran = rngcheck(command, [] {
    setenv("TMPDIR", folder.c_str(), 1);
    close_the_reader();
  });
  EXPECT_EQ(ran.exit_code, -SIGPIPE);
  EXPECT_EQ(ran.err, "");
  EXPECT_THAT(read_file(scratch.path("audit.html")), HasSubstr("needs 8"));
  EXPECT_TRUE(fs::is_empty(temporary.path()));

  EXPECT_EQ(rngcheck(command, [] { close(STDOUT_FILENO); }).exit_code, 2);
  EXPECT_THAT(read_file(scratch.path("audit.html")), ::testing::EndsWith("</html>\n"));
}

TEST(Ending, AClosedPipeLeavesNoDraftAndKeepsABenchmarksFile) {
  const Scratch scratch;
  const Words dump =
      split("dump --op bits --n 1e12 --seed 0 --save-state", ' ') + Words{scratch.path("state")};
  EXPECT_EQ(rngcheck(dump, close_the_reader).exit_code, -SIGPIPE);
  EXPECT_TRUE(fs::is_empty(scratch.path("")));
  rngcheck(split("bench portable:bits:u32 --backend cpu --sizes 12 --samples 1 --json", ' ') +
               Words{scratch.path("b.json")},
           close_the_reader);
  EXPECT_THAT(read_file(scratch.path("b.json")), HasSubstr("portable:bits:u32"));
}

TEST(Ending, AReportThatCannotBeWrittenDoesNotCostTheVerdicts) {
  const Ran ran = rngcheck({"golden", "verify", "portable:bits", "--report", "/dev/full"});
  EXPECT_EQ(ran.exit_code, 2);
  EXPECT_THAT(ran.out, HasSubstr("0 failed"));
}

}  // namespace
}  // namespace rngcheck::testing
