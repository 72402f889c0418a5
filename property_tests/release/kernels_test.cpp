// Kernels that were built against the release's subject.h load, and get the verdicts they got.
#include <gtest/gtest.h>
#include <string>
#include <vector>

#include "property_tests/release/fixtures.hpp"
#include "property_tests/release/runs.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::testing {
namespace {

Words audit(const std::string& kernel, const std::string& subject, const std::string& contracts) {
  return {"audit", built_kernel(kernel), "--quick", "--subject", subject, "--contract", contracts};
}

/// Each of `contracts` passes, and is not just skipped.
Leaves expect_held(const std::string& kernel, const std::string& subject,
                   const std::string& contracts, const Words& more = {}) {
  Leaves report = json_of(audit(kernel, subject, contracts) + more, 0);
  auto verdicts = verdicts_in(report);
  for (const std::string& contract : split(contracts, ',')) {
    EXPECT_EQ(verdicts[cat(subject, ' ', contract, " cpu")], "pass") << subject << ' ' << contract;
  }
  return report;
}

TEST(ReleasedKernel, TheHeaderIsThatOfTheRelease) {
  EXPECT_EQ(sha256_of(contents_of(fixture("include/rngcheck/subject.h"))),
            "d9db5acc86a982a9d4a213bf40c3803a3dcb89a92cdfea0f862403fa77068e8b");
}

TEST(ReleasedKernel, TheShortFormHolds) {
  expect_held("short_form", "short_form",
              "determinism,offset,restore,agreement,memory,disjoint,independent,seeds,width,range,"
              "distribution",
              {"--expect", "uniform", "--like", "portable:uniform"});
}

TEST(ReleasedKernel, PromisesAndTwinsHold) {
  expect_held("long_form", "uniform", "offset,agreement,memory,range,distribution,invariance");
  expect_held("long_form", "halve", "determinism,agreement,memory");
}

TEST(ReleasedKernel, AxesInputsAndABackwardPassHold) {
  const Leaves report = expect_held("long_form", "dropout", "memory,distribution,backward");
  EXPECT_EQ(report["/results/0/coverage/smallest_n"], "24");
  const Leaves promised = expect_held("long_form", "dropout", "invariance");
  EXPECT_EQ(promised["/results/0/coverage/notes/*"], "in place strides");
}

TEST(ReleasedKernel, SharedAxesAndUnobservedOutputsRaiseNoAlarm) {
  const Leaves report = expect_held("long_form", "row_noise", "memory,independent");
  EXPECT_NE(report["/results/0/coverage/not_covered/*"], "") << "it declines four rows";
}

TEST(ReleasedKernel, ACategoricalOutputHolds) {
  expect_held("long_form", "sampler", "range,distribution");
}

TEST(ReleasedKernel, AStateOfItsOwnHolds) {
  expect_held("long_form", "engine", "determinism,offset,restore,seeds");
}

TEST(ReleasedKernel, OneForCudaIsSkippedWithoutADevice) {
  const Leaves report = json_of(audit("long_form", "on_gpu", "determinism,graph"), 77);
  EXPECT_EQ(report["/results/*/backend"], "cuda cuda");
}

TEST(ReleasedKernel, FaultsAreFound) {
  const std::vector<Words> faults = {{"long_form", "twin_wrongly", "agreement"},
                                     {"long_form", "backward_wrongly", "backward"},
                                     {"long_form", "probabilities_wrongly", "distribution"},
                                     {"long_form", "state_wrongly", "restore"},
                                     {"faults", "counts_calls", "determinism"},
                                     {"faults", "ignores_offset", "offset"},
                                     {"faults", "skips_last_element", "memory"},
                                     {"faults", "fails_when_empty", "memory"},
                                     {"faults", "reserves_half", "disjoint"},
                                     {"faults", "repeats_within_a_call", "independent"},
                                     {"faults", "ignores_subsequence", "seeds"},
                                     {"faults", "narrows_offset", "width"},
                                     {"faults", "clears_top_bit", "distribution"},
                                     {"faults", "reads_address", "invariance"},
                                     {"faults", "reads_strides", "invariance"},
                                     {"faults", "reads_workers", "invariance"},
                                     {"faults", "reads_size", "invariance"}};
  for (const Words& fault : faults) {
    EXPECT_EQ(json_of(audit(fault[0], fault[1], fault[2]), 1)["/results/*/verdict"], "fail");
  }
}

}  // namespace
}  // namespace rngcheck::testing
