// The options with which `check` and `audit` choose what to run.
#include <gmock/gmock.h>
#include <cstddef>
#include <map>
#include <string>

#include "property_tests/release/fixtures.hpp"
#include "property_tests/release/runs.hpp"

namespace rngcheck::testing {
namespace {

using ::testing::HasSubstr;

class ReleasedPlanOptions : public ::testing::TestWithParam<std::string> {
 protected:
  static bool is_audit() { return GetParam() == "audit"; }
  static Words sound() {
    return is_audit() ? Words{"audit", built_kernel("short_form")} : check("triton:bits");
  }
};

TEST_P(ReleasedPlanOptions, ContractsAndShards) {
  const Words three =
      sound() + Words{"--quick", "--contract", "offset,memory", "--contract", "range"};
  const auto whole = verdicts_in(json_of(three, 0));
  // Each of the three runs on the CPU, and with `check` the first two are skipped on CUDA.
  EXPECT_EQ(whole.size(), is_audit() ? 3U : 5U);
  std::map<std::string, std::string> shards;
  size_t results = 0;
  for (const char* shard : {"1/2", "2/2"}) {
    auto part = verdicts_in(
        Leaves(run_without_gpus(three + Words{"--shard", shard, "--format", "json"}).out));
    results += part.size();
    shards.merge(part);
  }
  EXPECT_EQ(shards, whole);
  EXPECT_EQ(results, whole.size());
}

TEST_P(ReleasedPlanOptions, Efforts) {
  const auto trials = [](const Words& effort, const char* conditions, int exit_code = 0) {
    const Leaves report = json_of(sound() + Words{"--contract", "offset"} + effort, exit_code);
    EXPECT_THAT(report["/conditions"], HasSubstr(conditions));
    return std::stoi(report["/results/0/coverage/trials"]);
  };
  const int quick = trials({"--quick"}, "quick");
  EXPECT_GT(trials({"--thorough"}, "thorough"), quick);
  EXPECT_GE(trials({}, is_audit() ? "standard" : "quick"), quick);
  // A corrected result: 0.1.0 called its one trial a pass.
  EXPECT_LT(trials({"--budget", "1e-9"}, "budget", 77), quick);
}

TEST_P(ReleasedPlanOptions, TheSeedChoosesTheTrials) {
  // Neither of these failures is shrunk to a trial with seed 0.
  const Words failing = is_audit() ? Words{"audit",      built_kernel("faults"),
                                           "--subject",  "sticks_at_seed_zero",
                                           "--contract", "seeds"}
                                   : check("torch-cpu:uniform:bf16") + Words{"--contract", "range"};
  const auto report = [&](const char* seed) {
    return json_of(failing + Words{"--quick", "--seed", seed}, is_audit() ? 1 : 0);
  };
  const Leaves sixteen = report("0x10");
  EXPECT_THAT(sixteen["/conditions"], HasSubstr("seed 16"));
  EXPECT_NE(sixteen["/results/0/failure/input"], report("0")["/results/0/failure/input"]);
}

INSTANTIATE_TEST_SUITE_P(Of, ReleasedPlanOptions, ::testing::Values("check", "audit"),
                         [](const auto& verb) { return verb.param; });

}  // namespace
}  // namespace rngcheck::testing
