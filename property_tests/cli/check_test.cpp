#include "property_tests/cli/verdicts.hpp"
#include "property_tests/support/expectations.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr int kShards = 4;

class EverySubject : public ::testing::TestWithParam<int> {};

TEST_P(EverySubject, KeepsItsContractsOnTheHost) {
  const Verdicts verdicts =
      verdicts_of({"check", "-j1", "--shard", cat(GetParam(), '/', kShards)}, hide_gpus);
  EXPECT_EQ(verdicts.exit_code, 0) << verdicts.failures;
}

INSTANTIATE_TEST_SUITE_P(Check, EverySubject, ::testing::Range(1, kShards + 1));

TEST(CheckGpu, EverySubjectKeepsItsContracts) {
  RNGCHECK_NEEDS_GPU();
  Verdicts verdicts = verdicts_of({"check", "--require-gpu"});
  EXPECT_EQ(verdicts.exit_code, 0) << verdicts.failures;
  EXPECT_THAT(verdicts.contracts["pass"], ::testing::SizeIs(16));
}

TEST(Check, AnEngineThatCannotJumpIsNotSentToFarOffsets) {
  EXPECT_THAT(verdicts_of({"check", "curand-mtgp32:bits", "--contract", "width"}).contracts["skip"],
              ElementsAre("width"));
}

TEST(Check, FindsTheOverlapInTorchDropoutAndNoneInPortable) {
  Verdicts torch =
      verdicts_of({"check", "torch-cuda:dropout:f16", "--gpu", "h100", "--contract", "disjoint"});
  EXPECT_EQ(torch.exit_code, 0);
  EXPECT_THAT(torch.contracts["known"], ElementsAre("disjoint"));
  EXPECT_THAT(torch.failures, HasSubstr("reserves 4, needs 8"));
  EXPECT_THAT(
      verdicts_of({"check", "portable:dropout:f16", "--contract", "disjoint"}).contracts["pass"],
      ElementsAre("disjoint"));
}

TEST(Check, AMissingDeviceIsASkipUnlessRequired) {
  const Words check = {"check", "portable:bits", "--contract", "memory,stream"};
  Verdicts lenient = verdicts_of(check, hide_gpus);
  EXPECT_EQ(lenient.exit_code, 0);
  EXPECT_THAT(lenient.contracts["pass"], ElementsAre("memory"));
  EXPECT_THAT(lenient.contracts["skip"], ElementsAre("memory", "stream"));
  EXPECT_THAT(verdicts_of(check + Words{"--require-gpu"}, hide_gpus).contracts["fail"],
              ElementsAre("memory", "stream"));
  EXPECT_THAT(verdicts_of(check + Words{"--require", "backward"}, hide_gpus).contracts["fail"],
              ElementsAre("backward"));
  EXPECT_EQ(verdicts_of({"check", "portable:bits", "--contract", "stream"}, hide_gpus).exit_code,
            77);
}

TEST(Check, TextInAPipeHasNoColourOrProgress) {
  const Ran ran = rngcheck({"check", "portable:bits", "--contract", "offset"});
  EXPECT_THAT(ran.out, HasSubstr("pass  offset        reference"));
  EXPECT_THAT(ran.out, Not(HasSubstr("\033")));
  EXPECT_EQ(ran.err, "");
}

}  // namespace
}  // namespace rngcheck::testing
