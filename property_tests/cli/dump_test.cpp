#include <gmock/gmock.h>
#include <cstddef>
#include <filesystem>
#include <iterator>
#include <string>
#include <utility>
#include <vector>

#include "property_tests/cli/verdicts.hpp"
#include "property_tests/support/expectations.hpp"
#include "rngcheck/profile.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::testing {
namespace {

using contracts::read_file;

Words dump(const std::string& op, const std::string& n, const Words& more = {}) {
  return Words{"dump", "--op", op, "--n", n, "--seed", "0"} + more;
}

TEST(Dump, WritesPhiloxsPublishedBlockAsTextAndRaw) {
  const Ran text = rngcheck(dump("bits", "3"));
  EXPECT_EQ(text.out, cat(0x6627e8d5U, '\n', 0xe169c58dU, '\n', 0xbc57ac4cU, '\n'));
  EXPECT_EQ(text.err, "offset_after=4\n");
  EXPECT_EQ(rngcheck(dump("bits", "1", {"--format", "raw"})).out, "\xd5\xe8\x27\x66");
  EXPECT_EQ(rngcheck(dump("bits", "0")).err, "offset_after=0\n");
}

TEST(Dump, TakesSeedsInDecimalOrHex) {
  const Words call = {"dump", "--op", "normal", "--n", "4", "--seed"};
  const Ran hex = rngcheck(call + Words{"0xFFFFFFFFFFFFFFFF"});
  EXPECT_EQ(hex.exit_code, 0);
  EXPECT_EQ(hex.out, rngcheck(call + Words{"18446744073709551615"}).out);
  EXPECT_NE(hex.out, rngcheck(call + Words{"0"}).out);
}

TEST(Dump, NpyHasNumpysHeader) {
  const Scratch scratch;
  ASSERT_EQ(rngcheck(dump("uniform", "5",
                          {"--dtype", "f16", "--format", "npy", "-o", scratch.path("x.npy")}))
                .exit_code,
            0);
  const std::string file = read_file(scratch.path("x.npy"));
  ASSERT_EQ(file.size(), 128U + 10);
  EXPECT_EQ(file.substr(0, 10), std::string("\x93NUMPY\x01\x00\x76\x00", 10));
  EXPECT_THAT(file.substr(10, 118),
              ::testing::MatchesRegex(
                  "\\{'descr': '<f2', 'fortran_order': False, 'shape': \\(5,\\), \\} *\n"));
  EXPECT_EQ(file.substr(128),
            rngcheck(dump("uniform", "5", {"--dtype", "f16", "--format", "raw"})).out);
}

void expect_parts_match(const std::string& backend) {
  for (const char* profile : {"portable", "torch-cuda", "torch-cpu"}) {
    const Words call =
        dump("permutation", "1100003",
             {"--profile", profile, "--gpu", "a100", "--dtype", "i32", "--format", "raw"});
    const Ran part =
        rngcheck(call + Words{"--backend", backend, "--first", "1001", "--count", "1090000"});
    EXPECT_TRUE(part.out == rngcheck(call).out.substr(4004, 4'360'000)) << profile << part.err;
  }
  // Past one chunk of the output, and starting off any boundary.
  constexpr size_t kFirst = (1 << 20) - 5;
  constexpr size_t kCount = 1011;
  for (const Profile& profile : profiles()) {
    SCOPED_TRACE(profile.name);
    const Words call =
        dump("uniform", "1100003", {"--profile", profile.name, "--gpu", "a100", "--format", "raw"});
    const Ran whole = rngcheck(call + Words{"--backend", backend});
    const Ran part = rngcheck(
        call + Words{"--backend", backend, "--first", cat(kFirst), "--count", cat(kCount)});
    ASSERT_EQ(whole.out.size(), 4U * 1100003) << whole.err;
    EXPECT_TRUE(part.out == whole.out.substr(4 * kFirst, 4 * kCount));
    EXPECT_EQ(part.err, whole.err);
    if (backend == "cuda") {
      EXPECT_TRUE(whole.out == rngcheck(call).out);
    }
  }
}

TEST(Dump, APartIsThatPartOfTheWholeCall) { expect_parts_match("reference"); }

TEST(DumpGpu, APartIsThatPartOfTheWholeCall) {
  RNGCHECK_NEEDS_GPU();
  expect_parts_match("cuda");
}

TEST(Dump, MemoryDoesNotGrowWithTheSize) {
  const auto peak = [](const std::string& n) {
    const Ran ran = rngcheck(dump("uniform", n, {"--format", "raw", "-o", "/dev/null"}));
    EXPECT_EQ(ran.err, cat("offset_after=", n, '\n'));
    return ran.peak_kilobytes;
  };
  EXPECT_LT(peak("100000000"), peak("2000000") + 20'000);
}

TEST(Dump, SavedStateContinuesTheStream) {
  const Scratch scratch;
  for (const char* profile : {"portable", "torch-cpu"}) {
    const Ran first = rngcheck(
        dump("uniform", "8", {"--profile", profile, "--save-state", scratch.path("state")}));
    const Words resume = {"dump",    "--profile", profile, "--op",
                          "uniform", "--n",       "8",     "--load-state"};
    EXPECT_EQ(first.out + rngcheck(resume + Words{scratch.path("state")}).out,
              rngcheck(dump("uniform", "16", {"--profile", profile})).out);
    expect_refused(
        resume + Words{scratch.write("cut", read_file(scratch.path("state")).substr(0, 20))},
        "bytes");
  }
}

TEST(Dump, BadInputIsRefusedAndLeavesTheFileAlone) {
  const Scratch scratch;
  const Words into = {"--format", "npy", "-o", scratch.write("kept", "kept")};
  const std::vector<std::pair<Words, std::string>> cases = {
      {dump("uniform", "-1"), "--n must be a whole number from 0"},
      {dump("uniform", "18446744073709551616"), "--n must be a whole number"},
      {dump("unifrom", "1"), "did you mean 'uniform'?"},
      {dump("uniform", "1", {"--dtype", "i32"}), "use one of f16, bf16, f32, f64"},
      {dump("uniform", "1", {"--profile", "torch"}), "unknown profile"},
      {dump("uniform", "1", {"--param", "low=nan"}), "low must be a number"},
      {dump("uniform", "1", {"--param", "lo=0"}), "did you mean 'low'?"},
      {dump("uniform", "1", {"--param", "low"}), "NAME=VALUE"},
      {dump("uniform", "1", {"--param", "low=1", "--param", "high=1"}), "[1, 1)"},
      {dump("bernoulli", "1", {"--param", "p=1.5"}), "1.5"},
      {dump("uniform", "1", {"--offset", "3"}), "multiple of 4"},
      {dump("uniform", "8", {"--offset", "0xFFFFFFFFFFFFFFF8"}), "2^64"},
      {dump("uniform", "8", {"--first", "4", "--count", "5"}),
       "--count must be a whole number from 0 to 4"},
      {dump("uniform", "1", {"--profile", "torch-cpu", "--offset", "4"}), "has no offset"},
      {dump("permutation", "2147483649", {"--dtype", "i32"}), "beyond i32; use i64"},
      {dump("permutation", "2**41", {"--dtype", "i64"}), "from 0 to 2^40 elements"},
      {dump("randperm", "2**31", {"--profile", "torch-cuda", "--gpu", "h100"}),
       "at most 1342177280"},
      {dump("stochastic-round", "1"), "rngcheck.stochastic_round"},
      {dump("categorical", "1"), "rngcheck.categorical"},
      {dump("exponential", "1", {"--profile", "jax"}), "bits, uniform"},
      {dump("uniform", "1", {"--profile", "torch-cuda", "--sm-count", "8"}),
       "--threads-per-sm is missing"},
      {{"dump", "--op", "uniform", "--n", "1", "--seed", "-1"}, "--seed must be a whole number"}};
  for (const auto& [arguments, words] : cases) expect_refused(arguments + into, words);
  EXPECT_EQ(read_file(scratch.path("kept")), "kept");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(scratch.path("")), {}), 1);
  expect_refused(dump("uniform", "1", {"-o", "/dev/full"}), "No space left");
}

TEST(Dump, WithoutADeviceItSaysWhatItNeeds) {
  EXPECT_EQ(rngcheck(dump("uniform", "1", {"--backend", "cuda"}), hide_gpus).exit_code, 77);
  const Ran ran = rngcheck(dump("uniform", "1", {"--profile", "torch-cuda"}), hide_gpus);
  EXPECT_EQ(ran.exit_code, 2);
  EXPECT_THAT(ran.err, ::testing::HasSubstr("--gpu NAME"));
}

}  // namespace
}  // namespace rngcheck::testing
