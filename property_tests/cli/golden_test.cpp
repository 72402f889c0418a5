#include <gmock/gmock.h>
#include <sys/resource.h>

#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <chrono>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <future>
#include <iterator>
#include <thread>
#include <vector>

#include "contracts/golden/libm.hpp"
#include "contracts/support/process.hpp"
#include "property_tests/support/command.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::testing {
namespace {

namespace fs = std::filesystem;
using contracts::read_file;
using ::testing::HasSubstr;

constexpr const char* kBits = "portable:bits";
/// The first case of that subject, whose one element is Philox's published first word.
constexpr const char* kFirstWord = "at=0:6627e8d5";

class Golden : public ::testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(golden("update").exit_code, 0);
    original = text();
    ASSERT_THAT(original, HasSubstr(kFirstWord));
  }

  Words command(const std::string& action, const Words& more = {kBits}) const {
    return Words{"golden", action, "--store", scratch.path("store")} + more;
  }
  Ran golden(const std::string& action, const Words& more = {kBits}) const {
    return rngcheck(command(action, more));
  }
  std::string text() const { return read_file(scratch.path("store/cases.golden")); }
  void write(const std::string& changed) const { scratch.write("store/cases.golden", changed); }
  void replace(const std::string& from, const std::string& to) const {
    write(boost::replace_first_copy(original, from, to));
  }

  Scratch scratch;
  std::string original;
};

TEST_F(Golden, UpdateIsRepeatableAndVerifies) {
  EXPECT_EQ(golden("verify").exit_code, 0);
  EXPECT_EQ(golden("diff").exit_code, 0);
  EXPECT_THAT(golden("update").out, HasSubstr("up to date"));
  fs::remove_all(scratch.path("store"));
  golden("update");
  EXPECT_EQ(text(), original);
}

TEST_F(Golden, AnUpdateKeepsEachCommentWhereItWas) {
  std::string edited = cat("# Above all\n", original, "# Below all\n");
  boost::replace_first(edited, "golden 1\n", "golden 1  # the version\n");
  boost::replace_first(edited, "update`.\n", "update`.\n# About  the whole file\n\n");
  boost::replace_first(edited, cat(kFirstWord, '\n'),
                       cat(kFirstWord, "  # published, é\n#Of the next\n## two lines\n"));
  boost::replace_last(edited, "end\n", "# Last\nend  # of it\n");
  write(boost::replace_first_copy(edited, kFirstWord, "at=0:00000000"));
  ASSERT_EQ(golden("update", {kBits, "--force"}).exit_code, 0);
  EXPECT_EQ(text(), edited);

  // These sort before and after.
  ASSERT_EQ(golden("update", {"jax:uniform:f32", "triton"}).exit_code, 0);
  EXPECT_THAT(text(), HasSubstr("# About  the whole file\n\njax:"));
  EXPECT_THAT(text(), HasSubstr("  # published, é\n#Of the next\n## two lines\nportable:bits"));
  EXPECT_THAT(text(), ::testing::EndsWith("# Last\nend  # of it\n# Below all\n"));
}

TEST_F(Golden, TheCommentsOfARemovedCaseStay) {
  const std::string declined =
      cat("portable:bits:u32 shape=1 seed=0 param.gone=1 -> sha256=", std::string(64, '0'));
  replace(cat(kFirstWord, '\n'), cat(kFirstWord, "\n# Why\n", declined, " # and how\n"));
  EXPECT_THAT(golden("update", {kBits, "--force"}).out, HasSubstr("1 removed"));
  EXPECT_EQ(text(), boost::replace_first_copy(original, cat(kFirstWord, '\n'),
                                              cat(kFirstWord, "\n# Why\n# and how\n")));
}

TEST_F(Golden, AnotherLibmLeavesOnlyTheLastBitsOfItsOpsUndecided) {
  const contracts::TemporaryFolder preloaded;  // LD_PRELOAD takes no spaces.
  static std::string shim;
  shim = (preloaded.path() / "log.so").string();
  const std::string source = scratch.write(
      "log.c", "#include <math.h>\ndouble log(double x) { return nextafter(logl(x), 0); }");
  ASSERT_TRUE(
      contracts::run_program({"cc", "-shared", "-fPIC", source, "-o", shim, "-lm"}, {}).succeeded);
  const Words subjects = {"torch-cpu:normal:f64", "portable:normal:f64"};
  const auto verify_elsewhere = [&] {
    return rngcheck(command("verify", subjects + Words{"--format", "json"}), [] {
      setenv("LD_PRELOAD", shim.c_str(), 1);
      setenv("ASAN_OPTIONS", "verify_asan_link_order=0", 1);
    });
  };
  ASSERT_EQ(golden("update", subjects).exit_code, 0);
  original = text();
  const Ran untouched = verify_elsewhere();
  EXPECT_EQ(untouched.exit_code, 0);
  EXPECT_THAT(untouched.out, HasSubstr("whose log is not the recorded one"));

  const auto spoil = [&](const std::string& subject, const std::string& field) {
    std::string spoilt = original;
    char& digit = spoilt[spoilt.find(field, spoilt.find(subject)) + field.size() + 5];
    digit = digit == '0' ? '1' : '0';
    write(spoilt);
  };
  spoil(subjects[0], " at=0:");
  EXPECT_EQ(verify_elsewhere().exit_code, 1);
  spoil(subjects[1], " sha256=");
  EXPECT_EQ(verify_elsewhere().exit_code, 1);
  spoil(subjects[0], " sha256=");
  EXPECT_EQ(golden("verify", subjects).exit_code, contracts::has_recorded_log() ? 1 : 0);
}

TEST_F(Golden, EachOfManyCasesIsChecked) {
  constexpr int kCases = 20'000;
  std::string cases;
  for (int seed = 0; seed < kCases; ++seed)
    cases +=
        cat("portable:bits:u32 shape=2 seed=", seed, " -> sha256=", std::string(64, '0'), '\n');
  replace("\nend", cat('\n', cases, "end"));
  const Words one = {"portable:bits:u32"};
  EXPECT_THAT(shortened(golden("update", one + Words{"--force"}).out), HasSubstr("20000 changed"));
  EXPECT_EQ(golden("verify", one).exit_code, 0);
  write(boost::replace_first_copy(text(), "seed=19999 ", "seed=20000 "));
  EXPECT_THAT(golden("verify", one).out, HasSubstr("seed=20000"));
}

TEST_F(Golden, AChangedValueNeedsForce) {
  replace(kFirstWord, "at=0:6627e8d4");
  const std::string edited = text();
  const Ran verified = golden("verify", {kBits, "--format", "json"});
  EXPECT_EQ(verified.exit_code, 1);
  EXPECT_THAT(verified.out,
              HasSubstr("out[0] is 1713891541 (0x6627e8d5), expected 1713891540 (0x6627e8d4)"));
  for (const char* action : {"diff", "update"}) {
    const Ran ran = golden(action);
    EXPECT_EQ(ran.exit_code, 1);
    EXPECT_THAT(ran.out, HasSubstr("element 0: 0x6627e8d4 -> 0x6627e8d5"));
    EXPECT_EQ(text(), edited);
  }
  EXPECT_EQ(golden("update", {kBits, "--force"}).exit_code, 0);
  EXPECT_EQ(text(), original);
}

TEST_F(Golden, AChangedHashOrOffsetFails) {
  std::string edited = original;
  char& digit = edited[edited.rfind("sha256=") + 7];
  digit = digit == '0' ? '1' : '0';
  write(edited);
  EXPECT_THAT(golden("verify").out, HasSubstr("SHA-256"));
  replace("offset_after=4 ", "offset_after=8 ");
  EXPECT_THAT(golden("verify").out, HasSubstr("the offset afterwards is 4"));
}

TEST_F(Golden, AMissingCaseOrAnEmptyStoreFails) {
  const size_t first_case = original.find("portable:bits:u32 shape=1 ");
  write(original.substr(0, first_case) + original.substr(original.find('\n', first_case) + 1));
  const Ran ran = golden("verify");
  EXPECT_EQ(ran.exit_code, 1);
  EXPECT_THAT(ran.out, HasSubstr("missing this case"));
  EXPECT_EQ(golden("update").exit_code, 0);
  EXPECT_EQ(text(), original);

  write("rngcheck-golden 1\nend\n");
  EXPECT_EQ(golden("verify").exit_code, 1);
  fs::remove(scratch.path("store/cases.golden"));
  EXPECT_EQ(golden("verify").exit_code, 1);
  fs::remove(scratch.path("store"));
  expect_refused(command("verify"), "cannot read the golden store");
}

TEST_F(Golden, ACaseThatNoLongerRunsIsRemovedOnlyByForce) {
  replace("end\n",
          cat("portable:bits:u32 shape=1 offset=3 -> sha256=", std::string(64, 'a'), "\nend\n"));
  EXPECT_EQ(golden("verify").exit_code, 1);
  EXPECT_THAT(golden("update").out, HasSubstr("- portable:bits:u32 shape=1 seed=0 offset=3"));
  EXPECT_NE(text(), original);
  EXPECT_EQ(golden("update", {kBits, "--force"}).exit_code, 0);
  EXPECT_EQ(text(), original);
}

TEST_F(Golden, DamageIsRefusedWithFileAndLine) {
  const std::vector<std::array<std::string, 3>> damages = {
      {"rngcheck-golden 1", "rngcheck-golden 2", "cases.golden:1: the format version is 2"},
      {"rngcheck-golden 1\n", "", "cases.golden:2: expected 'rngcheck-golden VERSION'"},
      {"end\n", "", "cut short"},
      {" -> ", " ", "cases.golden:3: expected SUBJECT INPUTS -> RESULTS"},
      {"sha256=", "sha256=x", "cases.golden:3: sha256 must be 64 hex digits"},
      {"shape=1 ", "shape=-1 ", "cases.golden:3: shape must be"},
      {"seed=0", "sede=0", "cases.golden:3: unknown field"},
      {kFirstWord, "at=0:6627e8d", "cases.golden:3: a sample must be"},
      {"shape=1027 seed=1", "shape=1 seed=0", "there twice"}};
  for (const auto& [from, to, words] : damages) {
    replace(from, to);
    const std::string damaged = text();
    expect_refused(command("verify"), words);
    expect_refused(command("update", {kBits, "--force"}), words);
    EXPECT_EQ(text(), damaged);
  }
}

TEST_F(Golden, WindowsLineEndingsAByteOrderMarkAndBlankLinesReadTheSame) {
  write("\xEF\xBB\xBF" + boost::replace_all_copy(original, "\n", " \r\n\r\n"));
  EXPECT_EQ(golden("verify").exit_code, 0);
  EXPECT_EQ(golden("diff").exit_code, 0);
}

TEST_F(Golden, AFailedWriteLeavesTheOldStoreWhole) {
  const Ran ran = rngcheck(command("update", {"portable:uniform"}), [] {
    const rlimit nearly_full{4096, 4096};
    setrlimit(RLIMIT_FSIZE, &nearly_full);
  });
  EXPECT_EQ(ran.exit_code, 2);
  EXPECT_THAT(ran.err, HasSubstr("cannot write"));
  EXPECT_EQ(text(), original);
  EXPECT_EQ(std::distance(fs::directory_iterator(scratch.path("store")), {}), 1);
}

TEST_F(Golden, AKillAtAnyMomentLeavesTheOldStoreOrTheNew) {
  golden("update", {"portable:bernoulli"});
  const std::string updated = text();
  for (int milliseconds = 0; milliseconds < 60; milliseconds += 4) {
    write(original);
    rngcheck(command("update", {"portable:bernoulli"}), nullptr, [&](int pid) {
      std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
      kill(pid, SIGKILL);
    });
    EXPECT_THAT(text(), ::testing::AnyOf(original, updated));
  }
}

TEST_F(Golden, ConcurrentUpdatesLoseNoCase) {
  const Words subjects = {"portable:bernoulli", "portable:randint", "jax:bits", "triton:bits"};
  std::vector<std::future<Ran>> updates;
  for (const std::string& subject : subjects) {
    updates.push_back(std::async(std::launch::async, [&] { return golden("update", {subject}); }));
  }
  for (auto& update : updates) EXPECT_EQ(update.get().exit_code, 0);
  EXPECT_EQ(golden("verify", subjects + Words{kBits}).exit_code, 0);
}

TEST_F(Golden, RecordedCasesAreVerifiedAndNeverRewritten) {
  const std::string right =
      cat("rngcheck-golden 1\nportable:bits:u32 shape=9 -> from=paper ", kFirstWord, "\nend\n");
  const std::string wrong = boost::replace_first_copy(right, "e8d5", "0000");
  scratch.write("recorded/paper.golden", right);
  EXPECT_EQ(rngcheck({"golden", "verify", "--store", scratch.path("recorded")}).exit_code, 0);
  scratch.write("recorded/paper.golden", wrong);
  EXPECT_EQ(rngcheck({"golden", "verify", "--store", scratch.path("recorded")}).exit_code, 1);

  scratch.write("store/upstream/paper.golden", wrong);
  golden("update", {kBits, "--force"});
  EXPECT_EQ(read_file(scratch.path("store/upstream/paper.golden")), wrong);
  EXPECT_THAT(golden("verify").out, HasSubstr("the record of paper"));
}

TEST_F(Golden, ABoundForCudaLeavesTheReferenceOfACpuStreamExact) {
  scratch.write("recorded/paper.golden",
                cat("rngcheck-golden 1\ntorch-cpu:normal:f32 shape=32 -> from=paper sha256=",
                    std::string(64, '0'), "\nend\n"));
  EXPECT_THAT(rngcheck({"golden", "verify", "--store", scratch.path("recorded")}).out,
              HasSubstr("golden on reference"));
}

TEST_F(Golden, PinsAUsersKernel) {
  const std::string kernel =
      scratch.write("my kernel.cpp", read_file(source_path("examples/sound.cpp")));
  const Words file = {kernel, "--", "-I", source_path("examples")};
  EXPECT_EQ(golden("verify", file).exit_code, 1);
  EXPECT_EQ(golden("update", file).exit_code, 0);
  EXPECT_EQ(golden("verify", file).exit_code, 0);
  EXPECT_EQ(golden("verify").exit_code, 0);
  scratch.write("my kernel.cpp",
                boost::replace_first_copy(read_file(kernel), "seed, 0,", "seed, 1,"));
  EXPECT_EQ(golden("verify", file).exit_code, 1);
  EXPECT_EQ(golden("update", file).exit_code, 1);
}

TEST(ProjectStore, IsSmall) {
  uintmax_t bytes = 0;
  for (const auto& entry : fs::recursive_directory_iterator(source_path("golden"))) {
    if (entry.is_regular_file()) bytes += entry.file_size();
  }
  EXPECT_GT(bytes, 0U);
  EXPECT_LT(bytes, 2'000'000U);
}

}  // namespace
}  // namespace rngcheck::testing
