// The options, exit codes and JSON keys that `check`, `audit`, `replay` and `golden verify` share.
#include <gmock/gmock.h>
#include <cstddef>
#include <string>

#include "property_tests/release/fixtures.hpp"
#include "property_tests/release/runs.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::testing {
namespace {

using ::testing::HasSubstr;

class ReleasedReportOptions : public ::testing::TestWithParam<std::string> {
 protected:
  /// A run in which `golden` fails, for want of any case.
  Words failing() const {
    scratch.write("empty/cases.golden", "rngcheck-golden 1\nend\n");
    if (GetParam() != "audit") return golden_run("portable:bits", scratch.path("empty"));
    return golden_run(built_kernel("long_form"), scratch.path("empty")) +
           Words{"--subject", "sampler"};
  }

  /// A run in which nothing fails, and `contract_skipped` is skipped for want of a GPU.
  Words skipping() const {
    if (GetParam() == "replay")
      return {"replay", "r1,portable:uniform:f32,graph,cuda,shape=1027,seed=1,effort=quick,3232"};
    if (GetParam() == "audit")
      return {"audit", built_kernel("long_form"), "--subject", "on_gpu", "--contract", "graph"};
    return golden_run("jax:uniform:f16", fixture("store"));
  }

  bool runs_only_cuda() const { return GetParam() == "audit" || GetParam() == "replay"; }
  std::string contract_skipped() const { return runs_only_cuda() ? "graph" : "golden"; }

  Scratch scratch;

 private:
  static Words golden_run(const std::string& what, const std::string& store) {
    Words verify = {"golden", "verify", what, "--store", store};
    if (GetParam() == "golden") return verify;
    if (GetParam() == "replay") return {"replay", json_of(verify, 1)["/results/0/failure/token"]};
    return {GetParam(), what, "--contract", "golden", "--store", store};
  }
};

TEST_P(ReleasedReportOptions, FormatsAndThePage) {
  const Words command = failing();
  const Ran text =
      run_without_gpus(command + Words{"--format", "text", "--report", scratch.path("a.html")});
  EXPECT_EQ(text.exit_code, 1) << text.err;
  EXPECT_THAT(text.out, HasSubstr("rngcheck replay r"));
  EXPECT_THAT(contents_of(scratch.path("a.html")), HasSubstr("</html>"));
  EXPECT_THAT(run_without_gpus(command + Words{"--format=junit"}).out,
              ::testing::ContainsRegex("<testsuites .*<testcase .*name=\"golden on .*<failure "));
  expect_refused(command + Words{"--format", "yaml"}, "yaml");
}

TEST_P(ReleasedReportOptions, TheJsonKeys) {
  const Leaves report = json_of(failing(), 1);
  EXPECT_EQ(report["/exit_code"], "1");
  for (const char* key : {"/rngcheck", "/title", "/conditions", "/seconds", "/counts/pass",
                          "/counts/fail", "/counts/skip", "/counts/known"}) {
    EXPECT_NE(report[key], "") << key;
  }
  for (const char* key : {"subject", "contract", "backend", "verdict", "seconds", "coverage/trials",
                          "coverage/smallest_n", "coverage/largest_n", "failure/seen",
                          "failure/usual_cause", "failure/n", "failure/input", "failure/token"}) {
    EXPECT_NE(report[cat("/results/0/", key)], "") << key;
  }
  for (const std::string key : {"/results/0/coverage/not_covered", "/results/0/coverage/notes"}) {
    EXPECT_NE(report[key] + report[key + "/*"], "") << key;
  }
}

TEST_P(ReleasedReportOptions, KnownAndVerbose) {
  const Words known = {"--known", scratch.write("known.txt", "* golden  # not pinned yet\n")};
  const Words command = failing() + known;
  const Leaves report = json_of(command, 0);
  EXPECT_EQ(report["/results/0/verdict"], "known");
  EXPECT_EQ(report["/results/0/reason"], "not pinned yet");
  for (const char* flag : {"--verbose", "-v"}) {
    EXPECT_THAT(run_without_gpus(command + Words{flag}).out, HasSubstr("rngcheck replay r"));
  }
}

TEST_P(ReleasedReportOptions, ARequiredSkipIsAFailure) {
  EXPECT_EQ(json_of(skipping(), runs_only_cuda() ? 77 : 0)["/counts/skip"], "1");
  EXPECT_EQ(json_of(skipping() + Words{"--require-gpu"}, 1)["/counts/fail"], "1");
  const Words require = {"--require", contract_skipped()};
  EXPECT_EQ(json_of(skipping() + require + require, 1)["/counts/fail"], "1");
}

TEST_P(ReleasedReportOptions, JobsAndTimeout) {
  const Words command = failing();
  const auto verdicts = verdicts_in(json_of(command + Words{"--jobs", "1", "--timeout", "60"}, 1));
  EXPECT_EQ(verdicts_in(json_of(command + Words{"-j", "2"}, 1)), verdicts);
  expect_refused(command + Words{"--jobs", "0"}, "--jobs");
  expect_refused(command + Words{"--timeout", "0"}, "--timeout");
}

INSTANTIATE_TEST_SUITE_P(Of, ReleasedReportOptions,
                         ::testing::Values("check", "audit", "replay", "golden"),
                         [](const auto& verb) { return verb.param; });

TEST(ReleasedReport, HasTheKeysThatOnlySomeResultsHave) {
  const Leaves indexed = json_of({"audit", built_kernel("faults"), "--quick", "--subject",
                                  "skips_last_element", "--contract", "memory"},
                                 1);
  EXPECT_EQ(indexed["/results/0/failure/index"], "0");
  const Leaves unconfirmed = json_of(check("mxnet-cuda:bits") + Words{"--contract", "memory"}, 0);
  EXPECT_THAT(unconfirmed["/results/0/remark"], HasSubstr("unconfirmed"));
}

TEST(ReleasedReport, VerboseHasALineForEachContractOfManySubjects) {
  const Words command = check("portable:uniform") + Words{"--contract", "backward,graph"};
  const size_t brief = split(run_without_gpus(command).out, '\n').size();
  EXPECT_GT(split(run_without_gpus(command + Words{"--verbose"}).out, '\n').size(), brief);
}

TEST(ReleasedReport, ACallThatOutlastsTheTimeoutHasHung) {
  const Words briefly = {"--timeout", "0.1"};
  const Leaves report = json_of(Words{"audit", built_kernel("faults"), "--quick", "--subject",
                                      "sleeps", "--contract", "memory"} +
                                    briefly,
                                1);
  const Leaves again = json_of(Words{"replay", report["/results/0/failure/token"]} + briefly, 1);
  EXPECT_THAT(again["/results/0/failure/usual_cause"], HasSubstr("deadlock"));
}

}  // namespace
}  // namespace rngcheck::testing
