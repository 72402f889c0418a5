// Kernels that need something of nvcc or of the GPU.
#include <cstdlib>
#include <string>

#include "contracts/support/process.hpp"
#include "property_tests/cli/verdicts.hpp"
#include "property_tests/support/expectations.hpp"
#include "rngcheck/config.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;

std::string sound_with(const Scratch& scratch, const std::string& more) {
  scratch.write("philox.h", contracts::read_file(source_path("examples/philox.h")));
  return scratch.write("k.cu", contracts::read_file(source_path("examples/sound.cu")) + more);
}

TEST(CudaFiles, OurFlagsAreNeverWhyOneDoesNotCompile) {
  if (!kHasCuda) GTEST_SKIP() << "there is no nvcc";
  const Scratch scratch;
  for (const char* code :
       {"__global__ void needs_sm_80(int* x) { *x = __reduce_add_sync(~0U, *x); }",
        R"(__global__ void needs_sm_90a() { asm("wgmma.fence.sync.aligned;"); })",
        "int requires = 0;  // Until C++20."}) {
    const Ran ran = rngcheck({"audit", sound_with(scratch, code)}, hide_gpus);
    EXPECT_EQ(ran.exit_code, 77) << code << ran.err;
  }
}

TEST(CudaFiles, AnErrorShowsOurFlagsAndTheUsersReplaceThem) {
  if (!kHasCuda) GTEST_SKIP() << "there is no nvcc";
  const Scratch scratch;
  const std::string file = sound_with(scratch, "static_assert(__cplusplus < 201700);");
  const Ran broken = rngcheck({"audit", file}, hide_gpus);
  EXPECT_EQ(broken.exit_code, 2);
  EXPECT_THAT(broken.err, HasSubstr("With -O2 -std=c++20 -arch=native:"));
  // The folder's name has `folder` in it, which no shell may get to run.
  EXPECT_THAT(broken.err, ::testing::Not(HasSubstr("not found")));
  const Ran chosen =
      rngcheck({"audit", sound_with(scratch, "int requires;"), "--", "-std=c++20", "-arch=sm_80"},
               hide_gpus);
  EXPECT_EQ(chosen.exit_code, 2);
  EXPECT_THAT(chosen.err, HasSubstr("With -O2:"));
}

TEST(CudaFiles, ALibraryThatLinksCudaIsToldOfTheDeviceOption) {
  const Scratch scratch;
  const std::string file =
      scratch.write("k.cpp", cat("#include \"", source_path("examples/sound.cpp"),
                                 "\"\nextern \"C\" void cudaMalloc() {}"));
  const Words audit = {"audit", file, "--quick", "--contract", "offset"};
  EXPECT_THAT(rngcheck(audit).out, HasSubstr("got host pointers; --device cuda gives device ones"));
  EXPECT_THAT(rngcheck(audit + Words{"--device", "cpu"}).out,
              ::testing::Not(HasSubstr("host pointers")));
  EXPECT_EQ(rngcheck(audit + Words{"--device", "CUDA"}, hide_gpus).exit_code, 77);
  expect_refused(audit + Words{"--device", "tpu"}, "unknown device 'tpu'");
}

constexpr const char* kCurandWrapper = R"(
#include <curand.h>
#include <cstdint>
#include <mutex>
extern "C" uint64_t rngcheck_reserve(int64_t n) { return n; }
extern "C" int rngcheck_fill_f32(float* out, int64_t n, uint64_t seed, uint64_t offset, void* stream) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  static curandGenerator_t generator = nullptr;
  if (!generator) curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10);
  curandSetPseudoRandomGeneratorSeed(generator, seed);
  curandSetGeneratorOffset(generator, offset);
  curandSetStream(generator, static_cast<cudaStream_t>(stream));
  return curandGenerateUniform(generator, out, n);
})";

TEST(CudaFilesGpu, AWrapperOfCurandGetsDevicePointers) {
  RNGCHECK_NEEDS_GPU();
  const Scratch scratch;
  const char* const home = std::getenv("CUDA_HOME");
  const std::string toolkit = home != nullptr ? home : "/usr/local/cuda";
  const std::string library = scratch.path("wrapper.so");
  const contracts::Finished built = contracts::run_program(
      {"c++", "-std=c++17", "-shared", "-fPIC", scratch.write("wrapper.cpp", kCurandWrapper), "-o",
       library, cat("-I", toolkit, "/include"), cat("-L", toolkit, "/lib64"),
       cat("-Wl,-rpath,", toolkit, "/lib64"), "-lcurand"},
      {});
  ASSERT_TRUE(built.succeeded) << built.output;
  const Words audit = {
      "audit", library, "--quick", "--contract", "agreement", "--like", "curand-philox:uniform"};
  const Verdicts on_device = verdicts_of(audit + Words{"--device", "cuda"});
  EXPECT_EQ(on_device.exit_code, 0) << on_device.failures;
  EXPECT_THAT(verdicts_of(audit).all, HasSubstr("--device cuda"));
}

TEST(CudaFilesGpu, CodeForAnotherGpuIsNoBrokenContract) {
  RNGCHECK_NEEDS_GPU();
  const Scratch scratch;
  const char* const other = cuda::architecture(0) / 10 == 8 ? "-gencode=arch=compute_90,code=sm_90"
                                                            : "-gencode=arch=compute_80,code=sm_80";
  const Ran ran = rngcheck({"audit", sound_with(scratch, ""), "--quick", "--", other});
  EXPECT_EQ(ran.exit_code, 77) << ran.out;
  EXPECT_THAT(ran.out, HasSubstr(cat("rebuild it with -arch=sm_", cuda::architecture(0))));
}

TEST(CudaFilesGpu, ABuildWithNoCodeForTheGpuSaysHowToRebuild) {
  RNGCHECK_NEEDS_GPU();
  // The driver then takes neither our binary code nor our PTX.
  Verdicts verdicts = verdicts_of({"check", "*:uniform:f32", "multiplex:f32", "sequence_erase",
                                   "--contract", "agreement,golden,memory,stream,graph"},
                                  [] {
                                    setenv("CUDA_FORCE_PTX_JIT", "1", 1);
                                    setenv("CUDA_DISABLE_PTX_JIT", "1", 1);
                                  });
  EXPECT_THAT(verdicts.contracts["fail"], IsEmpty()) << shortened(verdicts.failures, 2000);
  EXPECT_THAT(verdicts.all,
              HasSubstr(cat("rebuild it with -DCMAKE_CUDA_ARCHITECTURES=", cuda::architecture(0))));
}

}  // namespace
}  // namespace rngcheck::testing
