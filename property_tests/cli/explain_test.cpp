#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <string>
#include <utility>

#include "property_tests/support/command.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::testing {
namespace {

using contracts::read_file;
using ::testing::HasSubstr;

/// Returns the path of the file.
std::string dumped(const Scratch& scratch, const std::string& name, const std::string& call) {
  const Words output = {"--format", "npy", "-o", scratch.path(name)};
  EXPECT_EQ(rngcheck(Words{"dump"} + split(call, ' ') + output).exit_code, 0);
  return scratch.path(name);
}

/// Runs the commands that `explain` prints for the file, with their own files in `scratch`.
std::string replica_of(const Scratch& scratch, const std::string& file) {
  const Ran ran = rngcheck({"explain", file, "--seed", "5", "--format", "json"});
  EXPECT_EQ(ran.exit_code, 0);
  const std::string command = nlohmann::json::parse(ran.out)["arrays"][0]["matches"][0]["command"];
  Words words;
  for (const std::string& word : split(command + " &&", ' ')) {
    if (word == "&&") {
      EXPECT_EQ(rngcheck(std::exchange(words, {})).exit_code, 0) << command;
    } else if (word != "rngcheck") {
      words.push_back(word.starts_with("replica.") ? scratch.path(word) : word);
    }
  }
  return read_file(scratch.path("replica.npy"));
}

TEST(ExplainVerb, PrintsCommandsThatWriteTheSameFile) {
  const Scratch scratch;
  const std::string on_gpu = dumped(scratch, "gpu.npy",
                                    "--profile torch-cuda --gpu t4 --op normal --dtype bf16 --n "
                                    "50000 --seed 5 --offset 12 --param std=0.02");
  EXPECT_TRUE(replica_of(scratch, on_gpu) == read_file(on_gpu));

  const std::string later =
      dumped(scratch, "cpu.npy", "--profile torch-cpu --op uniform --n 900 --first 333 --seed 5");
  EXPECT_TRUE(replica_of(scratch, later) == read_file(later));
}

TEST(ExplainVerb, ExitsWithOneAndSaysWhatItSearched) {
  const Scratch scratch;
  const std::string file = dumped(scratch, "x.npy", "--op normal --n 100 --seed 5 --offset 104");
  const Ran ran = rngcheck({"explain", file, "--seed", "5", "--max-offset", "100"});
  EXPECT_EQ(ran.exit_code, 1);
  EXPECT_THAT(ran.out, HasSubstr("Nothing matches with seed 5"));
  EXPECT_THAT(ran.out, HasSubstr("at offsets up to 100"));
}

TEST(ExplainVerb, ComparesTwoFiles) {
  const Scratch scratch;
  const std::string call = "--profile torch-cuda --op uniform --n 50000 --seed 5 --gpu ";
  const Words both = {"explain", dumped(scratch, "a.npy", call + "t4"),
                      dumped(scratch, "b.npy", call + "h100")};
  const Ran ran = rngcheck(both + Words{"--seed", "5"});
  EXPECT_EQ(ran.exit_code, 0);
  EXPECT_THAT(ran.out, HasSubstr("another GPU geometry from element 40960 on"));
  EXPECT_EQ(rngcheck(both).exit_code, 1);
}

TEST(ExplainVerb, RefusesBadFilesAndUsage) {
  const Scratch scratch;
  const std::string file = dumped(scratch, "x.npy", "--op normal --n 100 --seed 5");
  const std::string cut = scratch.write("cut.npy", read_file(file).substr(0, 200));
  expect_refused({"explain", cut, "--seed", "5"}, "needs 400 bytes and has 72");
  expect_refused({"explain", scratch.path("absent.npy"), "--seed", "5"}, "No such file");
  expect_refused({"explain", scratch.path(""), "--seed", "5"}, "Is a directory");
  expect_refused({"explain", file}, "--seed");
  expect_refused({"explain", file, "--seed", "5", "--param", "std=-1"}, "std");
}

}  // namespace
}  // namespace rngcheck::testing
