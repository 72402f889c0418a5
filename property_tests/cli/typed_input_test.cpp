// Options and files as people type and save them, and the limits on those.
#include <gmock/gmock.h>
#include <sys/resource.h>

#include <cstdint>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "property_tests/cli/verdicts.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::testing {
namespace {

using contracts::read_file;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

Ran run(const std::string& line, const Words& more = {}) {
  return rngcheck(split(line, ' ') + more);
}

TEST(TypedInput, GivesWhatTheCleanSpellingGives) {
  const std::vector<std::pair<const char*, const char*>> pairs = {
      {"dump --profile torch-cuda --gpu h100 --op normal --dtype f16 --n 1000000 --first 999990 "
       "--seed 1024 --param std=2",
       "Dump --profile Torch_CUDA --GPU H100 --op randn --dtype fp16 --n 1e6 --first 999_990 "
       "--seed 2**10 --param Sigma=2 --format TEXT"},
      {"dump --op randint --dtype i64 --n 4 --seed 1 --param high=1099511627776",
       "dump --op RandInt --dtype torch.int64 --n 4 --seed 1 --param HIGH=2**40 --backend CPU"},
      {"list torch-cuda:normal:f32", "list TORCH-CUDA:randn:float32"}};
  for (const auto& [clean, typed] : pairs) {
    const Ran expected = run(clean);
    EXPECT_EQ(expected.exit_code, 0);
    EXPECT_EQ(run(typed).out, expected.out) << typed;
  }
  expect_refused(split("dump --op normal --n 1 --seed 0 --param std=1 --param SIGMA=2", ' '),
                 "std is given twice");
}

TEST(TypedInput, NamesTheSameLawContractAndModel) {
  const Words audit = {"audit", source_path("examples/sound.cpp"), "--quick"};
  Verdicts verdicts = verdicts_of(
      audit +
      split("--expect RandN --contract Range,DISTRIBUTION,Agreement --like Portable:Rand", ' '));
  EXPECT_THAT(verdicts.contracts["fail"], ::testing::Contains("distribution"));
  verdicts = verdicts_of(audit + split("--expect UNIFORM:0:1 --contract Distribution", ' '));
  EXPECT_THAT(verdicts.contracts["pass"], ElementsAre("distribution"));
  EXPECT_THAT(run("golden VERIFY Portable:Bits --format JUnit").out, HasSubstr("<testsuites"));
}

TEST(TypedInput, DumpTakesItsFormatFromTheName) {
  const Scratch scratch;
  const std::string call = "dump --op uniform --n 5 --seed 0";
  const auto written = [&](const char* name, const Words& more = {}) {
    EXPECT_EQ(run(call, Words{"-o", scratch.path(name)} + more).exit_code, 0);
    return read_file(scratch.path(name));
  };
  EXPECT_EQ(written("x.npy"), run(call + " --format npy").out);
  EXPECT_EQ(written("X.NPY"), written("x.npy"));
  EXPECT_EQ(written("x.bin"), run(call + " --format raw").out);
  EXPECT_EQ(written("x.txt"), run(call).out);
  EXPECT_EQ(written("x.npy", {"--format", "text"}), run(call).out);
  expect_refused(split(call, ' ') + Words{"-o", scratch.path("x.pt")}, "name it .npy");
}

TEST(TypedInput, ExplainTakesAKeyForEachFile) {
  const Words files = {source_path("property_tests/data/two.npz"),
                       source_path("property_tests/data/four.safetensors")};
  EXPECT_THAT(run("explain --key weight", files).out, HasSubstr("identical"));
  EXPECT_THAT(run("explain --key weight --key bias", files).out,
              HasSubstr("four.safetensors[bias]"));
  const Ran found = run("explain --key bias --seed 42 --max-offset 1e2", {files[0]});
  EXPECT_EQ(found.exit_code, 0);
  EXPECT_THAT(found.out, HasSubstr("torch-cpu uniform, after 48 words"));
}

/// A file of that size which takes no room on the disk.
std::string sparse(const Scratch& scratch, const std::string& name, const std::string& start,
                   uint64_t bytes) {
  std::filesystem::resize_file(scratch.write(name, start), start.size() + bytes);
  return scratch.path(name);
}

std::string npy_of(const Scratch& scratch, uint64_t elements) {
  const std::string header =
      cat("{'descr': '<f4', 'fortran_order': False, 'shape': (", elements, ",), }\n");
  return sparse(scratch, "x.npy",
                cat("\x93NUMPY\1", '\0', static_cast<char>(header.size()), '\0', header),
                4 * elements);
}

void cap_memory() {
  const rlimit cap{uint64_t{3} << 30, uint64_t{3} << 30};
  setrlimit(RLIMIT_AS, &cap);
}

void expect_short_refusal(const Ran& ran, const std::string& words) {
  EXPECT_EQ(ran.exit_code, 2);
  EXPECT_THAT(shortened(ran.err, 1000), HasSubstr(words));
  EXPECT_LT(ran.err.size(), 1000U);
}

TEST(Limits, AnArrayPastTheLimitIsRefusedUnread) {
  const Scratch scratch;
  expect_refused({"explain", npy_of(scratch, 10'000'000'000), "--seed", "0"},
                 "takes 37.25 GiB, and the limit is 32 GiB");
  expect_refused(split("dump --op bits --n 1 --load-state", ' ') + Words{scratch.path("x.npy")},
                 "over the limit of 64 MiB");
  expect_refused({"check", "--known", scratch.path("x.npy")}, "over the limit of 512 MiB");
}

TEST(Limits, WhatMemoryCannotHoldIsNoInternalErrorAndNoVerdict) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "ASan cannot start under a limit on the address space";
#endif
  const Scratch scratch;
  expect_short_refusal(
      rngcheck({"explain", npy_of(scratch, 1'000'000'000), "--seed", "0"}, cap_memory),
      "may have 3 GiB");
  run("golden update portable:bits:u32 --store", {scratch.path("store")});
  std::string store = read_file(scratch.path("store/cases.golden"));
  store.insert(
      store.rfind("end"),
      cat("portable:bits:u32 shape=2000000000 seed=0 -> sha256=", std::string(64, '0'), '\n'));
  const std::string file = scratch.write("store/cases.golden", store);
  for (const char* action : {"verify", "update --force"}) {
    Words command = Words{"golden"} + split(action, ' ') +
                    Words{"portable:bits:u32", "--store", scratch.path("store")};
    expect_short_refusal(rngcheck(command, cap_memory),
                         "shape=2000000000 seed=0: there is too little memory");
  }
  EXPECT_EQ(read_file(file), store);
}

TEST(Limits, ACompilersErrorsAreCutShort) {
  const Scratch scratch;
  const Ran ran =
      rngcheck({"audit", scratch.write("k.c", cat("#error ", std::string(100'000, 'x')))});
  EXPECT_EQ(ran.exit_code, 2);
  EXPECT_LT(ran.err.size(), 21'000U);
}

TEST(Limits, ALongLineIsRefusedWithoutItsText) {
  const Scratch scratch;
  const auto verify = [&](const std::string& line) {
    scratch.write("store/cases.golden", cat("rngcheck-golden 1\n", line, "\nend\n"));
    return run("golden verify --store", {scratch.path("store")});
  };
  expect_short_refusal(verify(std::string(5'000'000, 'x')),
                       "cases.golden:2: the line has 5000000 bytes, and the limit is 1048576");
  expect_short_refusal(verify(cat("a shape=1 -> ", std::string(1'000'000, 'x'))),
                       "cases.golden:2: expected NAME=VALUE");
  expect_short_refusal(verify("a shape=1e10 -> sha256=0"), "the limit is 2^33");
  expect_short_refusal(run("check --known", {scratch.write("known", std::string(1'000'000, 'x'))}),
                       "unknown contract");
  expect_short_refusal(verify(join(Words(1'000'001, "x"), "\n")), "the limit is 1000000 entries");
}

}  // namespace
}  // namespace rngcheck::testing
