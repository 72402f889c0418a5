// Golden stores that the release wrote open whole, and verify.
#include <gtest/gtest.h>

#include <cstddef>
#include <map>
#include <numeric>
#include <string>
#include <vector>

#include "property_tests/release/fixtures.hpp"
#include "property_tests/release/runs.hpp"
#include "property_tests/support/expectations.hpp"

namespace rngcheck::testing {
namespace {

using Counts = std::map<std::string, int>;

Counts cases_in(const Words& files) {
  Counts counts;
  for (const std::string& file : files) {
    const std::vector<Words> rows = rows_of(file);
    for (size_t i = 1; i + 1 < rows.size(); ++i) ++counts[rows[i].front()];
  }
  return counts;
}

Words subjects_of(const Counts& counts) {
  Words subjects;
  for (const auto& [subject, count] : counts) subjects.push_back(subject);
  return subjects;
}

/// The cases that passed on `backend`, by subject.
Counts cases_held(const Leaves& report, const std::string& backend) {
  const Words subjects = report.all("/results/*/subject");
  const Words backends = report.all("/results/*/backend");
  const Words verdicts = report.all("/results/*/verdict");
  const Words trials = report.all("/results/*/coverage/trials");
  Counts counts;
  for (size_t i = 0; i < subjects.size(); ++i) {
    if (backends[i] == backend && verdicts[i] == "pass") counts[subjects[i]] = std::stoi(trials[i]);
  }
  return counts;
}

int total(const Counts& counts) {
  return std::accumulate(counts.begin(), counts.end(), 0,
                         [](int sum, const auto& entry) { return sum + entry.second; });
}

Counts cases_of_whole_store() {
  return cases_in({"store/cases.golden", "store/upstream/records.golden"});
}

Words verify(const std::string& store) { return {"golden", "verify", "--store", store}; }

TEST(ReleasedStore, EveryCaseIsChecked) {
  const Counts cases = cases_of_whole_store();
  EXPECT_EQ(total(cases), 129);
  const Leaves report = json_of(verify(fixture("store")) + subjects_of(cases), 0);
  EXPECT_EQ(cases_held(report, "reference"), cases);
  EXPECT_EQ(cases_held(report, "cpu")["portable:dropout:bf16"], 10);
}

TEST(ReleasedStore, EveryCaseIsCheckedOnTheGpu) {
  RNGCHECK_NEEDS_GPU();
  Counts cases = cases_of_whole_store();
  const Ran ran =
      rngcheck(verify(fixture("store")) + subjects_of(cases) + Words{"--format", "json"});
  ASSERT_EQ(ran.exit_code, 0) << ran.err << ran.out;
  const Counts held = cases_held(Leaves(ran.out), "cuda");
  // These two had no CUDA back end.
  for (const char* subject : {"torch-cpu:normal:f64", "paddle-cpu:normal:f32"}) {
    if (!held.contains(subject)) cases.erase(subject);
  }
  EXPECT_EQ(held, cases);
}

TEST(ReleasedStore, AFolderOfRecordsAloneIsAStore) {
  const Counts records = cases_in({"store/upstream/records.golden"});
  EXPECT_EQ(total(records), 7);
  EXPECT_EQ(cases_held(json_of(verify(fixture("store/upstream")), 0), "reference"), records);
}

TEST(ReleasedStore, EveryCaseOfAKernelIsChecked) {
  const Words command = verify(fixture("kernel_store"));
  Counts held = cases_held(json_of(command + Words{built_kernel("short_form")}, 0), "cpu");
  held.merge(cases_held(
      json_of(command + Words{built_kernel("long_form"), "dropout", "sampler"}, 0), "cpu"));
  EXPECT_EQ(held, cases_in({"kernel_store/cases.golden"}));
  EXPECT_EQ(total(held), 21);
}

TEST(ReleasedStore, EveryKindOfResultIsCompared) {
  const std::string subject = "portable:dropout:bf16";
  const std::string good = contents_of(fixture("store/cases.golden"));
  for (const char* result : {" offset_after=", " sha256=", " at=", " sha256.1=", " at.1="}) {
    std::string damaged = good;
    const size_t start = damaged.find(result, damaged.find(subject));
    char& digit = damaged.at(damaged.find_first_of(" \n", start + 1) - 1);
    digit = digit == '0' ? '1' : '0';
    const Scratch scratch;
    scratch.write("store/cases.golden", damaged);
    EXPECT_EQ(run_without_gpus(verify(scratch.path("store")) + Words{subject}).exit_code, 1)
        << result;
  }
}

}  // namespace
}  // namespace rngcheck::testing
