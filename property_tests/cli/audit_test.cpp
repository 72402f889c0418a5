#include <boost/algorithm/string/replace.hpp>
#include <filesystem>
#include <map>
#include <string>

#include "property_tests/cli/verdicts.hpp"
#include "property_tests/support/expectations.hpp"
#include "rngcheck/config.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::testing {
namespace {

using contracts::read_file;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

Words audit(const std::string& example, const Words& more) {
  return Words{"audit", source_path("examples/" + example)} + more;
}

/// A copy of an example with its header beside it, under a name that a shell would trip over.
std::string copy_of(const Scratch& scratch, const std::string& example,
                    const std::string& from = "", const std::string& to = "") {
  scratch.write("philox.h", read_file(source_path("examples/philox.h")));
  return scratch.write(
      "it's \"$HOME\" " + example,
      boost::replace_first_copy(read_file(source_path("examples/" + example)), from, to));
}

TEST(Audit, PassesTheSoundExampleAtFullSize) {
  Verdicts verdicts = verdicts_of(audit("sound.cpp", {"--expect", "uniform"}));
  EXPECT_EQ(verdicts.exit_code, 0) << verdicts.failures;
  EXPECT_THAT(verdicts.contracts["skip"],
              ElementsAre("agreement", "backward", "golden", "graph", "invariance", "stream"));
}

TEST(Audit, FailsTheFaultyExampleAndReplaysItUntilItIsFixed) {
  const Scratch scratch;
  Verdicts verdicts =
      verdicts_of({"audit", copy_of(scratch, "faulty.cpp"), "--expect", "uniform", "--quick"});
  EXPECT_EQ(verdicts.exit_code, 1);
  EXPECT_THAT(verdicts.contracts["fail"], ElementsAre("disjoint"));
  EXPECT_THAT(verdicts.failures, HasSubstr("reserves 4, needs 8"));
  EXPECT_THAT(verdicts.failures, HasSubstr("\"n\":5,"));
  EXPECT_THAT(verdicts.token, ::testing::MatchesRegex("[A-Za-z0-9_.:=/+%,-]+"));
  EXPECT_EQ(verdicts_of({"replay", verdicts.token}).exit_code, 1);
  copy_of(scratch, "faulty.cpp", "return 4;", "return 8;");
  EXPECT_EQ(verdicts_of({"replay", verdicts.token}).exit_code, 0);
}

TEST(Audit, ATokenWithRelativeFlagsReplaysFromAnyFolder) {
  const Scratch scratch;
  const std::string kernel =
      scratch.write("alone.cpp", read_file(source_path("examples/faulty.cpp")));
  const Verdicts found =
      verdicts_of({"audit", kernel, "--contract", "disjoint", "--", "-Iexamples"},
                  [] { std::filesystem::current_path(source_path("")); });
  EXPECT_EQ(
      verdicts_of({"replay", found.token}, [] { std::filesystem::current_path("/"); }).exit_code,
      1);
}

TEST(AuditGpu, PassesTheSoundExampleAndFailsTheFaultyOne) {
  RNGCHECK_NEEDS_GPU();
  const Scratch scratch;
  const Words options = {"--expect", "dropout:0.25", "--require-gpu"};
  Verdicts sound = verdicts_of(
      Words{"audit", copy_of(scratch, "sound.cu"), "--require", "stream,graph"} + options);
  EXPECT_EQ(sound.exit_code, 0) << sound.failures;
  EXPECT_THAT(verdicts_of(audit("faulty.cu", options + Words{"--quick"})).contracts["fail"],
              ElementsAre("disjoint"));
}

TEST(Audit, ACudaKernelWithoutADeviceIsNoPass) {
  const Scratch scratch;
  const Words command = {"audit", copy_of(scratch, "sound.cu")};
  Verdicts verdicts = verdicts_of(command, hide_gpus);
  EXPECT_EQ(verdicts.exit_code, 77);
  EXPECT_THAT(verdicts.contracts["pass"], IsEmpty());
  const auto hide_nvcc = [] { setenv("CUDACXX", "/no/nvcc", 1); };
  EXPECT_EQ(verdicts_of(command, hide_nvcc).exit_code, 77);
  EXPECT_EQ(verdicts_of(command + Words{"--require-gpu"}, hide_nvcc).exit_code, 1);
}

TEST(Audit, TakesCAndSaysWhichSizesItDeclines) {
  const Scratch scratch;
  scratch.write("philox.h", read_file(source_path("examples/philox.h")));
  const std::string kernel = scratch.write("vectors.c", R"(
    #include "philox.h"
    uint64_t rngcheck_reserve(int64_t n) { return n; }
    int rngcheck_fill_f32(float* out, int64_t n, uint64_t seed, uint64_t offset, void* stream) {
      if (n % WIDTH != 0) return 77;
      for (int64_t i = 0; i < n; ++i) out[i] = unit(philox(seed, 0, offset / 4 + i / 4).word[i % 4]);
      return offset % 4 != 0 || stream != 0 || (uintptr_t)out % 256 != 0;
    })");
  Verdicts some =
      verdicts_of({"audit", kernel, "--quick", "--like", "portable:uniform", "--", "-DWIDTH=4"});
  EXPECT_EQ(some.exit_code, 0) << some.failures;
  EXPECT_THAT(some.contracts["pass"], ::testing::IsSupersetOf({"agreement", "disjoint", "width"}));
  EXPECT_THAT(some.all, HasSubstr("the kernel does not support that size"));
  EXPECT_EQ(verdicts_of({"audit", kernel, "--quick", "--", "-DWIDTH=1000000007"}).exit_code, 77);
}

TEST(Audit, LikeHoldsBothBitsAndIncrements) {
  const Words like = {"--quick", "--contract", "agreement", "--like"};
  // The example has the portable stream's bits, but counts its offset in blocks.
  EXPECT_THAT(verdicts_of(audit("sound.cpp", like + Words{"portable:uniform"})).failures,
              HasSubstr("the offset afterwards is 1, but 4"));
  EXPECT_THAT(verdicts_of(audit("sound.cpp", like + Words{"triton:uniform"})).failures,
              HasSubstr("against triton:uniform:f32: out[0] is"));
  expect_refused(audit("sound.cpp", like + Words{"portable:randint"}), "use one of i32, i64");
}

TEST(Audit, AgreementTriesTheMostExtremeWords) {
  const Scratch scratch;
  // The twin lets the highest words round up to 1, which `range` does not see in a twin.
  const std::string kernel = scratch.write("rounds.cpp", R"(
    #include <rngcheck/subject.h>
    #include "philox.h"
    template <uint32_t kHighest>
    static int fill(const rngcheck_call* call) {
      for (int64_t i = 0; i < call->n; ++i) {
        const uint32_t word = philox(call->position.seed, 0, call->position.offset + i).word[0];
        static_cast<float*>(call->outputs[0].data)[i] = word > kHighest ? 1 : unit(word);
      }
      return 0;
    }
    static uint64_t reserve(const rngcheck_call* call) { return call->n; }
    static const rngcheck_operand out = {"out", RNGCHECK_F32};
    static const rngcheck_subject all[] = {{.name = "mine", .outputs = &out, .output_count = 1,
        .fill = fill<0xFFFFFFFF>, .reserve = reserve, .cpu_twin = fill<HIGHEST>}};
    RNGCHECK_EXPORT(all))");
  const Words command = {
      "audit", kernel, "--quick", "--contract", "agreement", "--", "-I" + source_path("examples")};
  EXPECT_THAT(verdicts_of(command + Words{"-DHIGHEST=0xFFFFFFFE"}).failures,
              HasSubstr("seed=1352247272"));
  EXPECT_EQ(verdicts_of(command + Words{"-DHIGHEST=0xFFFFFFFF"}).exit_code, 0);
}

TEST(Audit, ATwinThatStepsToItsOffsetIsNotTakenForHung) {
  const Scratch scratch;
  const std::string kernel = scratch.write("stepping.c", R"(
    #include <rngcheck/subject.h>
    #include "philox.h"
    static int jump(const rngcheck_call* call) {
      for (int64_t i = 0; i < call->n; ++i)
        ((float*)call->outputs[0].data)[i] = unit(philox(call->position.seed, i, call->position.offset).word[0]);
      return 0;
    }
    static int step(const rngcheck_call* call) {
      for (volatile uint64_t i = 0; i < 8 * call->position.offset; ++i) {}
      return jump(call);
    }
    static uint64_t reserve(const rngcheck_call* call) { return 1; }
    static const rngcheck_operand out = {.name = "out", .dtype = RNGCHECK_F32};
    static const rngcheck_subject all[] = {{"mine", .outputs = &out, 1, jump, reserve, .cpu_twin = step}};
    RNGCHECK_EXPORT(all))");
  Verdicts verdicts = verdicts_of(
      {"audit", kernel, "--quick", "--contract", "agreement", "--", "-I", source_path("examples")});
  EXPECT_THAT(verdicts.contracts["pass"], ElementsAre("agreement")) << verdicts.failures;
}

TEST(Audit, KnownFailuresMustKeepFailing) {
  const Scratch scratch;
  const Words options = {
      "--quick", "--contract", "disjoint", "--known",
      scratch.write("known", "\xEF\xBB\xBF# ours\r\n\r\ndisjoint # until 2.0\r\n")};
  Verdicts faulty = verdicts_of(audit("faulty.cpp", options));
  EXPECT_EQ(faulty.exit_code, 0);
  EXPECT_THAT(faulty.contracts["known"], ElementsAre("disjoint"));
  EXPECT_THAT(faulty.failures, HasSubstr("until 2.0"));
  Verdicts sound = verdicts_of(audit("sound.cpp", options));
  EXPECT_EQ(sound.exit_code, 1);
  EXPECT_THAT(sound.failures, HasSubstr("take it off the list"));
  expect_refused(audit("sound.cpp", {"--known", scratch.write("typo", "\nsound disjiont\n")}),
                 "typo:2: unknown contract");
}

TEST(Audit, ABudgetSaysWhatItLeftOut) {
  const Verdicts verdicts =
      verdicts_of(audit("sound.cpp", {"--budget", "0.001", "--contract", "disjoint"}));
  EXPECT_THAT(verdicts.all, HasSubstr("the time budget ran out"));
}

TEST(Audit, BadKernelsAreRefusedWithTheWayOut) {
  const Scratch scratch;
  expect_refused({"audit", scratch.path("absent.cpp")}, "No such file");
  expect_refused({"audit", scratch.write("kernel.py", "")}, "must end in .cu, .cpp, .c or .so");
  expect_refused({"audit", scratch.write("kernel.so", "text")}, "cannot load");
  expect_refused({"audit", copy_of(scratch, "sound.cpp", "extern \"C\" int", "int")},
                 "extern \"C\" int rngcheck_fill_f32(float* out, int64_t n, uint64_t seed, "
                 "uint64_t offset, void* stream)");
  for (const char* name : {"broken.cpp", kHasCuda ? "broken.cu" : "broken.c"}) {
    const Ran ran = rngcheck({"audit", scratch.write(name, "int x = undeclared_name;\n")});
    EXPECT_EQ(ran.exit_code, 2);
    EXPECT_THAT(ran.err,
                ::testing::AllOf(HasSubstr("does not compile"), HasSubstr("undeclared_name")));
  }
}

TEST(Audit, BadDeclarationsAreRefused) {
  const Scratch scratch;
  const std::string kernel = scratch.write("long.c", R"(
    #include <rngcheck/subject.h>
    static int fill(const rngcheck_call* call) { return 0; }
    static uint64_t reserve(const rngcheck_call* call) { return 1; }
    static rngcheck_axis axis;
    static rngcheck_operand out = {.name = "out", .dtype = RNGCHECK_F32};
    static rngcheck_subject s = {"mine", .axes = &axis, 1, .outputs = &out, 1, fill, reserve};
    void rngcheck_subjects(rngcheck_module* m) {
      *m = (rngcheck_module){RNGCHECK_ABI_MAJOR, RNGCHECK_ABI_MINOR, sizeof s, sizeof out, &s, 1};
      DAMAGE;
    })");
  const std::map<std::string, std::string> damages = {
      {"m->major++", "built against version 2.1"},
      {"m->subject_count=0", "exports no subjects"},
      {"s.fill=0", "subject 'mine': it has no `fill`"},
      {"s.reserve=0", "exactly one of"},
      {"s.outputs=0", "null"},
      {"s.backward=fill", "`mask_output`"},
      {"out.dtype.bits=24", "unknown dtype"},
      {"out.axes=2", "names an axis past"},
      {"out.expect=\"categorical\"", "needs `probabilities`"},
      {"out.expect=\"rounding\"", "needs an input 0"},
      {"out.related_axes=out.equal_axes=1", "both related_axes and equal_axes"},
      {"out.expect=\"uniform\";out.non_finite=1", "drop non_finite or expect"},
      {"s.offset_bits=65", "offset_bits must be"},
      {"s.promises=RNGCHECK_SHARED_STATE", "`state`"},
      {"axis.multiple=8;axis.most=7", "axis 0 allows no extent"}};
  for (const auto& [damage, words] : damages)
    expect_refused({"audit", kernel, "--", "-DDAMAGE=" + damage}, words);
}

}  // namespace
}  // namespace rngcheck::testing
