#include "contracts/run/known_failures.hpp"

#include <gmock/gmock.h>
#include <string>
#include <vector>

#include "contracts/run/globs.hpp"
#include "contracts/support/files.hpp"
#include "property_tests/support/expectations.hpp"

namespace rngcheck::contracts {
namespace {

using ::testing::ElementsAre;

KnownFailure line_of(const std::string& text) {
  const TemporaryFolder folder;
  write_file(folder.path() / "known.txt", text);
  return read_known_failures(folder.path() / "known.txt").at(0);
}

bool excuses(const std::string& line, const std::string& test) {
  KnownFailure known = line_of(line + " disjoint");
  known.choose_among({"test_ops.py::" + test}, "/repo/tests/unit/test_ops.py::" + test);
  return !known.subjects.empty();
}

TEST(KnownFailures, TakeANodeIdAsPytestPrintsIt) {
  for (const char* test : {"test_a", "TestX::test_a[bf16-0.1]", "test_a[two words]", "test_a[50%]",
                           "test_a[50%25]", "test_a[a/b::c@d]", "test_a[\\xe9]", "test_a[x]/2"}) {
    for (const std::string file : {"test_ops.py", "tests/unit/test_ops.py", "./unit/test_ops.py",
                                   "../unit/test_ops.py", "/repo/tests/unit/test_ops.py"})
      EXPECT_TRUE(excuses(file + "::" + test, test)) << file << ' ' << test;
  }
  EXPECT_TRUE(excuses("unit/test_ops.py::test_a[1]@gpu", "test_a[1]"));
  EXPECT_TRUE(excuses("test_ops.py::test_a[two%20words]", "test_a[two words]"));
}

TEST(KnownFailures, ANodeIdCoversWhatItWouldSelect) {
  for (const char* id :
       {"unit/test_ops.py", "unit/test_ops.py::TestX", "unit/test_ops.py::TestX::test_a",
        "unit/test_ops.py::TestX::test_a[bf16-*]"})
    EXPECT_TRUE(excuses(id, "TestX::test_a[bf16-0.1]")) << id;
}

TEST(KnownFailures, ANodeIdExcusesNoOtherTest) {
  EXPECT_FALSE(excuses("tests/slow/test_ops.py::test_a", "test_a"));
  EXPECT_FALSE(excuses("it/test_ops.py::test_a", "test_a"));
  EXPECT_FALSE(excuses("unit/test_ops.py::test_a", "test_ab"));
  EXPECT_FALSE(excuses("unit/test_ops.py::test_a[12]", "test_a1"));
  EXPECT_FALSE(excuses("test_ops.py::test_a[X]", "test_a[x]"));
  EXPECT_FALSE(excuses("test_ops.py::test_a", "test_a/2"));
  RNGCHECK_EXPECT_REFUSED(line_of("test_ops.py::test_a"), "known.txt:1: name the contract");
  RNGCHECK_EXPECT_REFUSED(line_of("test_ops.py::test_a[1] disjoint too short"), "known.txt:1: ");
}

TEST(KnownFailures, AreReadAsPasted) {
  const KnownFailure known = line_of("mine\u00A0Disjoint\t#  too short \r\n");
  EXPECT_EQ(known.pattern, "mine");
  EXPECT_EQ(known.contract, "disjoint");
  EXPECT_EQ(known.why, "too short");
}

TEST(Globs, AreLenientOnlyWhenNothingMatchesAsWritten) {
  const std::vector<std::string> names = {"torch-cuda:normal:f32", "torch-cuda:normal:f16", "Mine",
                                          "mine"};
  EXPECT_THAT(names_matching("Torch_CUDA:randn:float32", names), ElementsAre(names[0]));
  EXPECT_THAT(names_matching("*:FP16", names), ElementsAre(names[1]));
  EXPECT_THAT(names_matching("mine", names), ElementsAre("mine"));
  EXPECT_THAT(names_matching("MINE", names), ElementsAre("Mine", "mine"));
  EXPECT_THAT(names_matching("randn", {"normal"}), ElementsAre());
  EXPECT_THAT(names_matching("torch-cuda:rand", names), ElementsAre());
}

}  // namespace
}  // namespace rngcheck::contracts
