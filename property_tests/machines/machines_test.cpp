// Audits on machines that we do not have; see simulated_cuda.cpp. This program is its own worker.
#include <gmock/gmock.h>

#include <cstdlib>
#include <memory>

#include "contracts/audit.hpp"
#include "contracts/run/summary.hpp"
#include "contracts/run/token.hpp"
#include "contracts/run/worker.hpp"
#include "contracts/subjects/like.hpp"
#include "contracts/support/files.hpp"

namespace rngcheck::contracts {
namespace {

using ::testing::HasSubstr;

Report audit_on_device(const char* example) {
  return audit({.name = cat(RNGCHECK_SOURCE_DIR "/examples/", example),
                .program = this_program(),
                .options = {.expect = "uniform",
                            .contracts = {"determinism,offset,restore,memory,disjoint,range"},
                            .effort = Effort::quick,
                            .jobs = 4,
                            .device = "cuda"}});
}

TEST(Machines, AnExclusiveDeviceDecidesEveryContract) {
  const TemporaryFolder folder;
  setenv("SIMULATED_EXCLUSIVE", (folder.path() / "lock").c_str(), 1);
  const Report sound = audit_on_device("sound.cpp");
  const Report faulty = audit_on_device("faulty.cpp");
  unsetenv("SIMULATED_EXCLUSIVE");
  EXPECT_EQ(sound.count(Verdict::pass), 6U) << render(sound, "text");
  EXPECT_THAT(render(sound, "text"), HasSubstr("not in another process"));
  EXPECT_EQ(faulty.count(Verdict::fail), 1U);
  EXPECT_EQ(faulty.count(Verdict::skip), 0U);
}

TEST(Machines, ASharedDeviceIsAlsoTriedFromAnotherProcess) {
  const Report report = audit_on_device("sound.cpp");
  EXPECT_EQ(report.count(Verdict::pass), 6U);
  EXPECT_THAT(render(report, "text"), ::testing::Not(HasSubstr("another process")));
}

TEST(Machines, AReplayTokenKeepsTheDevice) {
  for (const Result& result : audit_on_device("faulty.cpp").results) {
    EXPECT_EQ(result.job.backend, Backend::cuda);
    EXPECT_TRUE(result.job.contract != "disjoint" ||
                parse_token(result.token).spec.device == Device::Kind::cuda);
  }
}

class Idle final : public Subject {
 public:
  using Subject::Subject;
  Signature signature(const Trial& /*trial*/) const override { return {}; }
  void run(State& /*state*/, const Invocation& /*call*/) const override {}
};

TEST(Machines, ASubjectOnTheSecondDeviceIsModelledAsThatOne) {
  for (const char* like : {"", "torch-cuda:uniform"}) {
    SubjectInfo info{.name = "x", .backends = {Backend::cuda}, .bound_to_gpu = true, .gpu = 1};
    settle_setting(info, {.like = like}, DType::f32, nullptr);
    EXPECT_EQ(info.settings.front().geometry, named_geometry("a100")) << like;
    EXPECT_EQ(take_inventory({std::make_shared<Idle>(info)}).gpu, "A100");
  }
}

}  // namespace
}  // namespace rngcheck::contracts

int main(int argc, char** argv) {
  if (argc == 3 && std::string_view(argv[1]) == rngcheck::contracts::kWorkerArgument)
    rngcheck::contracts::serve(static_cast<int>(rngcheck::parse_integer(argv[2], "the segment")));
  ::testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
