#include <gtest/gtest-spi.h>
#include <cstdint>
#include <optional>

#include "contracts/support/files.hpp"
#include "examples/philox.h"
#include "property_tests/support/expectations.hpp"
#include "rngcheck/gtest.hpp"

namespace rngcheck {
namespace {

using ::testing::HasSubstr;
using ::testing::TestPartResult;
using enum AuditReport::Outcome;

constexpr const char* kSound = RNGCHECK_SOURCE_DIR "/examples/sound.cpp";
constexpr const char* kFaulty = RNGCHECK_SOURCE_DIR "/examples/faulty.cpp";
constexpr rngcheck_operand kOut = {.name = "out", .dtype = RNGCHECK_F32, .expect = "uniform"};

int fill(const rngcheck_call* call) {
  for (int64_t i = 0; i < call->n; ++i) {
    static_cast<float*>(call->outputs[0].data)[i] =
        unit(philox(call->position.seed, 0, call->position.offset + i).word[0]);
  }
  return 0;
}

/// Sound if it reserves a block for each element.
template <int kElementsABlock>
constexpr rngcheck_subject kSubject = {.name = "blocks",
                                       .outputs = &kOut,
                                       .output_count = 1,
                                       .fill = fill,
                                       .reserve = [](const rngcheck_call* call) -> uint64_t {
                                         return (call->n + kElementsABlock - 1) / kElementsABlock;
                                       }};

AuditOptions only(const char* contract) {
  return {.contracts = {contract}, .effort = AuditEffort::quick};
}

/// What the assertion tells GoogleTest; nothing if it holds.
std::optional<TestPartResult> verdict_on(const auto& kernel, const AuditOptions& options) {
  ::testing::TestPartResultArray parts;
  {
    const ::testing::ScopedFakeTestPartResultReporter intercept(&parts);
    [&] { RNGCHECK_ASSERT_CONTRACTS(kernel, options); }();
  }
  return parts.size() == 0 ? std::nullopt : std::optional(parts.GetTestPartResult(0));
}

void expect_broken(const std::optional<TestPartResult>& verdict, const char* words) {
  ASSERT_TRUE(verdict && verdict->fatally_failed());
  EXPECT_THAT(verdict->message(), HasSubstr(words));
}

TEST(Assertion, PassesSoundKernels) {
  EXPECT_FALSE(verdict_on(kSound, only("disjoint")));
  EXPECT_FALSE(verdict_on(kSubject<1>, only("disjoint")));
}

TEST(Assertion, FailsWithTheReport) {
  expect_broken(verdict_on(kFaulty, only("disjoint")), "FAIL  faulty: disjoint");
  expect_broken(verdict_on(kSubject<2>, only("disjoint")), "FAIL  blocks: disjoint");
  AuditOptions normal = only("distribution");
  normal.expect = "normal";
  expect_broken(verdict_on(kSound, normal), "FAIL  sound: distribution");
}

TEST(Assertion, SkipsWhenNothingRanUnlessThatIsRequired) {
  AuditOptions options = only("backward");
  const auto verdict = verdict_on(kSubject<1>, options);
  EXPECT_TRUE(verdict && verdict->skipped());
  options.require = {"backward"};
  expect_broken(verdict_on(kSubject<1>, options), ".require = backward");
}

TEST(Assertion, NeverPassesAKernelForAnAbsentDevice) {
  if (!cuda::why_unavailable()) GTEST_SKIP() << "this machine has a GPU";
  rngcheck_subject on_device = kSubject<1>;
  on_device.device = RNGCHECK_CUDA;
  EXPECT_EQ(audit(on_device).outcome, nothing_ran);
  EXPECT_EQ(audit(on_device, {.require_gpu = true}).outcome, broken);
}

TEST(Assertion, AcceptsKnownFailuresOnlyWhileTheyFail) {
  const contracts::TemporaryFolder folder;
  AuditOptions options = only("disjoint");
  options.known = folder.path() / "known.txt";
  contracts::write_file(options.known, "blocks disjoint # reserves half\n");
  EXPECT_EQ(audit(kSubject<2>, options).outcome, held);
  expect_broken(verdict_on(kSubject<1>, options), "listed as a known failure");
}

TEST(Assertion, TakesTheCommandsOtherOptionsInThisProcessToo) {
  const contracts::TemporaryFolder folder;
  AuditOptions options = only("golden");
  options.store = folder.path() / "store";
  options.update = true;
  options.seed = 3;
  options.budget = 60;
  const AuditReport report = audit(kSubject<1>, options);
  EXPECT_EQ(report.outcome, held);
  EXPECT_THAT(report.text, HasSubstr("(quick effort, on a time budget, seed 3)"));
  expect_broken(verdict_on(kSubject<2>, options), ".update with .force accepts it");
  options.force = true;
  EXPECT_EQ(audit(kSubject<2>, options).outcome, held);
  // A worker must see the store as the update has left it.
  EXPECT_EQ(audit(kSound, options).outcome, held);

  EXPECT_THAT(audit(kSubject<1>, {.like = "paddle-cuda:bernoulli",
                                  .contracts = {"graph"},
                                  .gpu = "a100",
                                  .format = "json"})
                  .text,
              HasSubstr("\"remark\": \"paddle-cuda:bernoulli is unconfirmed"));
}

TEST(Assertion, AnUpdateThatNeedsAnAbsentDeviceHidesNoFailure) {
  if (!cuda::why_unavailable()) GTEST_SKIP() << "this machine has a GPU";
  const contracts::TemporaryFolder folder;
  contracts::write_file(folder.path() / "mixed.cpp", R"(
    #include "rngcheck/subject.h"
    static uint64_t one(const rngcheck_call*) { return 1; }
    static int writes_nothing(const rngcheck_call*) { return 0; }
    static const rngcheck_operand out = {.name = "out", .dtype = RNGCHECK_F32};
    static const rngcheck_subject both[] = {
        {.name = "host", .outputs = &out, .output_count = 1, .fill = writes_nothing, .reserve = one},
        {.name = "device", .device = RNGCHECK_CUDA, .outputs = &out, .output_count = 1,
         .fill = writes_nothing, .reserve = one}};
    RNGCHECK_EXPORT(both))");
  AuditOptions options = only("memory");
  options.store = folder.path() / "store";
  options.update = true;
  const auto verdict = verdict_on(folder.path() / "mixed.cpp", options);
  expect_broken(verdict, "FAIL  host: memory");
  expect_broken(verdict, "store was not updated");
}

TEST(Assertion, RefusesBadInput) {
  RNGCHECK_EXPECT_REFUSED(audit("absent.cpp"), "absent.cpp");
  RNGCHECK_EXPECT_REFUSED(audit(kSound, only("disjiont")), "disjoint");
  RNGCHECK_EXPECT_REFUSED(audit(kSound, {.timeout = 0}), "timeout");
  RNGCHECK_EXPECT_REFUSED(audit(kSubject<1>, {.store = "absent"}), "absent");
  RNGCHECK_EXPECT_REFUSED(audit(kSubject<1>, {.compiler_flags = {"-O3"}}), "source file");
  RNGCHECK_EXPECT_REFUSED(audit(kSubject<1>, {.budget = -1}), ".budget must be");
  RNGCHECK_EXPECT_REFUSED(audit(kSubject<1>, {.jobs = 0}), ".jobs must be");
  RNGCHECK_EXPECT_REFUSED(audit(kSubject<1>, {.gpu = "a100"}), ".gpu is for the profile of .like");
  RNGCHECK_EXPECT_REFUSED(audit(kSubject<1>, {.update = true}), ".update needs .store");
  RNGCHECK_EXPECT_REFUSED(audit(kSubject<1>, {.format = "jsno"}), "json");
  RNGCHECK_EXPECT_REFUSED(audit(rngcheck_subject{}), "no name");
  RNGCHECK_EXPECT_REFUSED(audit(rngcheck_subject{.name = "a", .output_count = 1}), "null array");
}

}  // namespace
}  // namespace rngcheck
