// The shape of the benchmark's output. Nothing here depends on how long anything takes.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "property_tests/support/command.hpp"
#include "property_tests/support/expectations.hpp"
#include "rngcheck/cuda.hpp"

#include <cstddef>

namespace rngcheck::testing {
namespace {

using nlohmann::json;
using ::testing::HasSubstr;

Words brief(const Words& more) { return Words{"bench", "--samples", "2"} + more; }

json results_of(const Words& more) {
  const Ran ran = rngcheck(brief(more) + Words{"--format", "json"});
  EXPECT_EQ(ran.exit_code, 0) << ran.err;
  return json::parse(ran.out)["results"];
}

Words names_in(const json& result) {
  Words names;
  for (const json& contender : result["contenders"]) names.push_back(contender["name"]);
  return names;
}

void hide_gpus() { setenv("CUDA_VISIBLE_DEVICES", "", 1); }

TEST(Bench, RatiosAndBandwidthsFollowFromTheTimes) {
  const json results = results_of({"portable:dropout:f32", "--backend", "cpu", "--sizes", "13,12"});
  ASSERT_EQ(results.size(), 2U);
  const json& result = results[0];
  EXPECT_EQ(result["n"], 4096);
  EXPECT_EQ(result["bytes"], 4096 * (4 + 4 + 1));
  EXPECT_EQ(result["setting"], "1 thread");
  ASSERT_EQ(names_in(result), (Words{"rngcheck", "reference"}));
  const double ours = result["contenders"][0]["seconds"];
  const json& reference = result["contenders"][1];
  const double theirs = reference["seconds"];
  EXPECT_DOUBLE_EQ(reference["ratio"], theirs / ours);
  EXPECT_DOUBLE_EQ(reference["gb_per_s"], 4096 * 9 / theirs / 1e9);
  EXPECT_EQ(reference["samples"], 2);
}

TEST(Bench, WritesATableJsonAndAChart) {
  const Scratch scratch;
  const Ran ran =
      rngcheck(brief({"portable:normal:f32", "--backend", "cpu", "--sizes", "12,13", "--json",
                      scratch.path("a.json"), "--svg", scratch.path("a.svg")}));
  EXPECT_THAT(ran.out, ::testing::ContainsRegex(
                           "\nportable:normal:f32 +1 thread +2\\^12 +[0-9.]+ +[0-9.]+% +[0-9.]+ x "
                           "reference"));
  EXPECT_THAT(names_in(json::parse(contracts::read_file(scratch.path("a.json")))["results"][0]),
              ::testing::Contains("std::mt19937"));
  const std::string chart = contracts::read_file(scratch.path("a.svg"));
  for (const char* words : {"<svg ", ">2^13<", ">reference<", "<polyline", "</svg>\n"}) {
    EXPECT_THAT(chart, HasSubstr(words));
  }
}

TEST(Bench, TheHarnessIsTimedWithTheSubjectsShare) {
  const Ran ran = rngcheck({"bench", "harness", "--format", "json"}, hide_gpus);
  ASSERT_EQ(ran.exit_code, 0) << ran.err;
  const json report = json::parse(ran.out);
  EXPECT_THAT(report["notes"].dump(), ::testing::HasSubstr("skipped the GPU part"));
  ASSERT_EQ(report["harness"].size(), 1U);
  const json& parts = report["harness"][0]["contracts"];
  double in_subject = 0;
  for (size_t i = 0; i + 1 < parts.size(); ++i) {
    EXPECT_GT(parts[i]["seconds_in_subject"], 0) << parts[i];
    in_subject += parts[i]["seconds_in_subject"].get<double>();
  }
  EXPECT_EQ(parts.back()["contract"], "all");
  EXPECT_DOUBLE_EQ(parts.back()["seconds_in_subject"], in_subject);
  EXPECT_GT(parts.back()["values"], 1 << 28);
  EXPECT_EQ(rngcheck({"bench", "harness", "--backend", "cuda"}, hide_gpus).exit_code, 77);
}

TEST(Bench, SaysThatItSkippedCuda) {
  const Ran ran = rngcheck(brief({"portable:bits", "--sizes", "12"}), hide_gpus);
  EXPECT_EQ(ran.exit_code, 0);
  EXPECT_THAT(ran.out, HasSubstr("skipped the GPU part"));
  EXPECT_EQ(rngcheck(brief({"portable:bits", "--backend", "cuda"}), hide_gpus).exit_code, 77);
  EXPECT_EQ(rngcheck(brief({"triton"}), hide_gpus).exit_code, 77);
}

TEST(Bench, AScriptsPeersTakeTheirTurns) {
  const Scratch scratch;
  const std::string script = scratch.write("peers.sh", R"(
    while read -r question; do
      case $question in
        *'"peers"'*) echo '["Snail"]' ;;
        *'"time"'*) echo 5 ;;
        *) echo '[]' ;;
      esac
    done <&3 >&3)");
  const json results = results_of(
      {"portable:bits", "--backend", "cpu", "--sizes", "12", "--peers", script, "--python", "sh"});
  EXPECT_EQ(results[0]["contenders"].back()["name"], "Snail");
  EXPECT_EQ(results[0]["contenders"].back()["seconds"], 5);
}

TEST(Bench, BadInputIsRefused) {
  const Scratch scratch;
  const std::string script = scratch.write("peers.sh", "echo no such module");
  expect_refused({"bench", "portable:unifrom"}, "did you mean 'portable:uniform'?");
  expect_refused({"bench", "triton", "--backend", "cpu"}, "nothing to time in triton");
  expect_refused({"bench", "--sizes", "16,65536"}, "65536");
  expect_refused({"bench", "--sizes", "16,"}, "--sizes");
  expect_refused({"bench", "--samples", "0"}, "--samples");
  expect_refused({"bench", "--svg", scratch.path("missing/a.svg")}, "missing/a.svg");
  expect_refused({"bench", "--peers", scratch.path("missing.py")}, "missing.py");
  expect_refused({"bench", "--python", "python3"}, "--peers");
  expect_refused({"bench", "--peers", script, "--python", "./no-python"}, "./no-python");
  expect_refused(
      {"bench", "--backend", "cpu", "--format", "json", "--peers", script, "--python", "sh"},
      "it last printed: no such module");
}

TEST(BenchGpu, EveryKernelHasSomethingToBeComparedWith) {
  RNGCHECK_NEEDS_GPU();
  const json results = results_of({"--backend", "cuda", "--sizes", "12"});
  EXPECT_GT(results.size(), 100U);
  for (const json& result : results) {
    EXPECT_THAT(names_in(result).at(1), ::testing::AnyOf("store-only", "copy", "aligned"))
        << result["subject"];
  }
}

}  // namespace
}  // namespace rngcheck::testing
