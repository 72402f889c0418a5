#include <gmock/gmock.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <string>
#include <thread>

#include "contracts/support/lines.hpp"
#include "property_tests/cli/verdicts.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::testing {
namespace {

using contracts::read_file;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// A sound kernel that first runs `mischief`.
std::string kernel_that(const Scratch& scratch, const std::string& mischief) {
  scratch.write("philox.h", read_file(source_path("examples/philox.h")));
  return scratch.write("kernel.cpp", R"(
    #include <unistd.h>
    #include <cassert>
    #include <cstdio>
    #include <cstdlib>
    #include <stdexcept>
    #include "philox.h"
    static void note_pid(int pid) { FILE* file = fopen(getenv("PIDS"), "a"); fprintf(file, "%d\n", pid); fclose(file); }
    extern "C" uint64_t rngcheck_reserve(int64_t n) { return n; }
    extern "C" int rngcheck_fill_f32(float* out, int64_t n, uint64_t seed, uint64_t offset, void*) {
      )" + mischief + R"(;
      for (int64_t i = 0; i < n; ++i) out[i] = unit(philox(seed, 0, offset + i).word[0]);
      return 0;
    })");
}

Verdicts audit_that(const std::string& mischief, const std::string& contracts) {
  const Scratch scratch;
  return verdicts_of({"audit", kernel_that(scratch, mischief), "--quick", "--timeout", "1",
                      "--contract", contracts});
}

/// Whether each process in the file has ended, given a moment to.
bool all_ended(const std::string& pids) {
  const auto is_running = [](const contracts::Line& line) {
    try {
      return read_file(cat("/proc/", line.words[0], "/status")).find("State:\tZ") ==
             std::string::npos;
    } catch (const InvalidArgument&) {
      return false;
    }
  };
  for (int attempt = 0; attempt < 500; ++attempt) {
    if (std::ranges::none_of(contracts::read_lines(pids), is_running)) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return false;
}

TEST(Isolation, ACrashIsAFailureWithItsInputAndTheRestStillRuns) {
  Verdicts verdicts = audit_that("assert(n != 257 && \"odd tail\")", "memory,restore");
  EXPECT_EQ(verdicts.exit_code, 1);
  EXPECT_THAT(verdicts.contracts["fail"], ElementsAre("memory"));
  EXPECT_THAT(verdicts.contracts["pass"], ElementsAre("restore"));
  EXPECT_THAT(verdicts.failures, ::testing::AllOf(HasSubstr("SIGABRT"), HasSubstr("shape=257"),
                                                  HasSubstr("odd tail")));
}

TEST(Isolation, ExitingThrowingAndReturningAnErrorAreFailures) {
  EXPECT_THAT(audit_that("exit(0)", "memory").failures, HasSubstr("exit status 0"));
  EXPECT_THAT(audit_that("throw std::runtime_error(\"no luck\")", "memory").failures,
              HasSubstr("no luck"));
  const Verdicts error = audit_that("if (n > 100) return 3", "memory");
  EXPECT_THAT(error.failures, ::testing::AllOf(HasSubstr("returned 3"), HasSubstr("\"n\":101,")));
}

TEST(Isolation, AHangIsAFailureAndNothingIsLeftRunning) {
  const Scratch scratch;
  setenv("PIDS", scratch.write("pids", "").c_str(), 1);
  Verdicts verdicts = audit_that("if (n == 257) { fork(); note_pid(getpid()); for (;;) pause(); }",
                                 "memory,restore");
  EXPECT_THAT(verdicts.contracts["pass"], ElementsAre("restore"));
  EXPECT_THAT(verdicts.failures, ::testing::AllOf(HasSubstr("hung"), HasSubstr("shape=257")));
  EXPECT_EQ(contracts::read_lines(scratch.path("pids")).size(), 2U);
  EXPECT_TRUE(all_ended(scratch.path("pids")));
}

TEST(Isolation, EndingTheAuditEndsTheKernel) {
  const Scratch scratch;
  const std::string kernel = kernel_that(scratch, "note_pid(getpid()); for (;;) pause()");
  for (const int signal : {SIGTERM, SIGKILL}) {
    setenv("PIDS", scratch.write("pids", "").c_str(), 1);
    const Ran ran = rngcheck({"audit", kernel, "--timeout", "600"}, nullptr, [&](int pid) {
      for (int waited = 0; waited < 3000 && read_file(scratch.path("pids")).empty(); ++waited) {
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
      }
      kill(pid, signal);
    });
    EXPECT_EQ(ran.exit_code, -signal);
    EXPECT_NE(read_file(scratch.path("pids")), "");
    EXPECT_TRUE(all_ended(scratch.path("pids")));
  }
}

TEST(Isolation, WhatAKernelPrintsNeverReachesTheReport) {
  const Verdicts verdicts =
      audit_that(R"(printf("}{ %70000d\n", 1); fputs("noise", stderr))", "memory,determinism");
  EXPECT_EQ(verdicts.exit_code, 0);
  EXPECT_THAT(verdicts.all, ::testing::Not(HasSubstr("noise")));
}

}  // namespace
}  // namespace rngcheck::testing
