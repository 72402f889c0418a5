// What examples/README.md says of the CUDA examples.
#include <string>
#include "property_tests/cli/verdicts.hpp"
#include "property_tests/support/expectations.hpp"

namespace rngcheck::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsSupersetOf;

Verdicts audit(const std::string& example, const Words& more) {
  return verdicts_of(Words{"audit", source_path("examples/" + example), "--require-gpu"} + more);
}

void expect_fault(const std::string& example, const std::string& macro, const std::string& contract,
                  const Words& more = {}) {
  Verdicts verdicts = audit(example, more + Words{"--contract", contract, "--", "-D" + macro});
  EXPECT_EQ(verdicts.exit_code, 1) << macro;
  EXPECT_THAT(verdicts.contracts["fail"], ElementsAre(contract)) << macro;
}

TEST(ExampleGpu, CurandUniformIsLikeTorchUntilLanesAreSwapped) {
  RNGCHECK_NEEDS_GPU();
  const Words like = {"--like", "torch-cuda:uniform"};
  Verdicts sound = audit("curand_uniform.cu", like + Words{"--contract", "agreement"});
  EXPECT_THAT(sound.contracts["pass"], ElementsAre("agreement")) << sound.failures;
  expect_fault("curand_uniform.cu", "SWAP_LANES", "agreement", like);
}

TEST(ExampleGpu, DropoutNormPassesAndItsFaultsFail) {
  RNGCHECK_NEEDS_GPU();
  Verdicts sound = audit("dropout_norm.cu", {"--quick"});
  EXPECT_EQ(sound.exit_code, 0) << sound.failures;
  EXPECT_THAT(sound.contracts["pass"],
              IsSupersetOf({"agreement", "backward", "disjoint", "graph"}));
  expect_fault("dropout_norm.cu", "SHORT_RESERVATION", "disjoint");
  expect_fault("dropout_norm.cu", "BACKWARD_BY_COLUMN", "backward");
}

TEST(ExampleGpu, TopKPassesAndItsFaultsFail) {
  RNGCHECK_NEEDS_GPU();
  Verdicts sound = audit("top_k.cu", {"--quick"});
  EXPECT_EQ(sound.exit_code, 0) << sound.failures;
  EXPECT_THAT(sound.contracts["pass"], IsSupersetOf({"distribution", "independent"}));
  expect_fault("top_k.cu", "SHARED_DRAW", "independent");
  expect_fault("top_k.cu", "NO_TEMPERATURE", "distribution");
}

TEST(ExampleGpu, StochasticRoundPassesAndItsFaultsFail) {
  RNGCHECK_NEEDS_GPU();
  Verdicts sound = audit("stochastic_round.cu", {"--quick"});
  EXPECT_EQ(sound.exit_code, 0) << sound.failures;
  EXPECT_THAT(sound.contracts["pass"], IsSupersetOf({"distribution", "independent", "invariance"}));
  expect_fault("stochastic_round.cu", "NARROW_NOISE", "distribution", {"--quick"});
  expect_fault("stochastic_round.cu", "SHARED_NOISE", "independent", {"--quick"});
  expect_fault("stochastic_round.cu", "BY_THREAD", "invariance", {"--quick"});
}

TEST(ExampleGpu, TheLongFormKernelsKeepTheirPinnedBits) {
  RNGCHECK_NEEDS_GPU();
  if (cuda::geometry(0) != named_geometry("h100")) GTEST_SKIP() << "they are pinned on an H100";
  for (const char* example : {"dropout_norm.cu", "top_k.cu"}) {
    const Verdicts verdicts =
        audit(example, {"--contract", "golden", "--store", source_path("examples/golden")});
    EXPECT_EQ(verdicts.exit_code, 0) << verdicts.failures;
  }
}

}  // namespace
}  // namespace rngcheck::testing
