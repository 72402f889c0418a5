// A kernel that is launched as on another GPU.
#include <cstddef>
#include <string>

#include "contracts/support/process.hpp"
#include "property_tests/cli/verdicts.hpp"
#include "property_tests/support/expectations.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// Its cases, from the arrow on.
std::string results_in(const std::string& store) {
  std::string results;
  for (const std::string& line : split(contracts::read_file(store + "/cases.golden"), '\n')) {
    if (const size_t arrow = line.find("->"); arrow != std::string::npos)
      results += line.substr(arrow);
  }
  return results;
}

TEST(OtherGpu, CasesArePinnedForEachOnlyIfTheKernelFollowsIt) {
  RNGCHECK_NEEDS_GPU();
  const Scratch scratch;
  const std::string kernel = source_path("examples/curand_uniform.cu");
  for (const char* gpu : {"t4", "a100"})
    ASSERT_EQ(rngcheck({"golden", "update", kernel, "--store", scratch.path(gpu), "--gpu", gpu})
                  .exit_code,
              0);
  EXPECT_THAT(contracts::read_file(scratch.path("t4") + "/cases.golden"), HasSubstr("gpu=40x1024"));
  EXPECT_NE(results_in(scratch.path("t4")), results_in(scratch.path("a100")));
  const Words verify = {"golden", "verify", kernel, "--store", scratch.path("t4"), "--gpu"};
  const Ran same = rngcheck(verify + Words{"t4"});
  EXPECT_EQ(same.exit_code, 0) << same.out;
  EXPECT_THAT(same.out, HasSubstr("arithmetic"));
  EXPECT_EQ(rngcheck(verify + Words{"a100"}).exit_code, 1);
}

TEST(OtherGpu, EachWayToAskIsAnswered) {
  RNGCHECK_NEEDS_GPU();
  const Scratch scratch;
  const std::string kernel = scratch.write("k.cu", R"(
    #include <rngcheck/subject.h>
    __global__ void show(float* out, float value) { *out = value; }
    static float asked(int way) {
      int sms = 0, threads = 0, grid = 0, block = 0;
      cudaDeviceProp all;
      cudaGetDeviceProperties(&all, 0);
      cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0);
      cudaDeviceGetAttribute(&threads, cudaDevAttrMaxThreadsPerMultiProcessor, 0);
      cudaOccupancyMaxPotentialBlockSize(&grid, &block, show);
      const int answers[] = {sms, threads, all.multiProcessorCount, grid * block, all.warpSize};
      return answers[way];
    }
    template <int Way> int fill(const rngcheck_call* call) {
      show<<<1, 1, 0, (cudaStream_t)call->stream>>>((float*)call->outputs[0].data, asked(Way));
      return cudaGetLastError();
    }
    constexpr rngcheck_axis one = {.most = 1};
    constexpr rngcheck_operand out = {.name = "out", .dtype = RNGCHECK_F32};
    template <int Way> constexpr rngcheck_subject asking(const char* name) {
      return {.name = name, .device = RNGCHECK_CUDA, .axes = &one, .axis_count = 1, .outputs = &out,
              .output_count = 1, .fill = fill<Way>,
              .promises = RNGCHECK_SAME_ON_EVERY_GPU | RNGCHECK_NOT_RANDOM};
    }
    constexpr rngcheck_subject subjects[] = {asking<0>("asks-sms"), asking<1>("asks-threads"),
        asking<2>("asks-properties"), asking<3>("asks-occupancy"), asking<4>("warp")};
    RNGCHECK_EXPORT(subjects))");
  const Words audit = {"audit", kernel, "--contract", "invariance", "--subject"};
  Verdicts asking = verdicts_of(audit + Words{"asks-*"});
  EXPECT_THAT(asking.contracts["fail"], ElementsAre("invariance"));
  EXPECT_THAT(asking.contracts["pass"], ElementsAre()) << asking.all;
  EXPECT_THAT(asking.contracts["skip"], ElementsAre()) << asking.all;
  EXPECT_EQ(rngcheck({"replay", asking.token}).exit_code, 1);
  EXPECT_EQ(verdicts_of(audit + Words{"warp"}).exit_code, 0);
}

TEST(LaunchAs, IsRefusedWhereNothingIsLaunched) {
  const Scratch scratch;
  expect_refused({"audit", source_path("examples/sound.cpp"), "--gpu", "a100"}, "runs on a GPU");
  expect_refused({"golden", "update", "--store", scratch.path("store"), "--gpu", "a100"},
                 "--gpu is for a kernel file");
}

}  // namespace
}  // namespace rngcheck::testing
