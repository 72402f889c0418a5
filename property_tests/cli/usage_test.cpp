#include <gmock/gmock.h>

#include "property_tests/support/command.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::testing {
namespace {

using ::testing::HasSubstr;

TEST(Usage, EveryVerbHasHelpWithExamples) {
  const std::string overview = rngcheck({"--help"}).out;
  for (const char* verb : {"list", "check", "audit", "replay", "golden", "dump", "bench"}) {
    EXPECT_THAT(overview, HasSubstr(cat("\n  ", verb, ' ')));
    const Ran ran = rngcheck({verb, "--help"});
    EXPECT_EQ(ran.exit_code, 0);
    EXPECT_THAT(ran.out, HasSubstr(cat("Examples:\n  rngcheck ", verb)));
  }
  EXPECT_THAT(rngcheck({"--version"}).out, ::testing::StartsWith("rngcheck 0."));
}

TEST(Usage, ListShowsSubjectsBackEndsAndContracts) {
  const std::string all = rngcheck({"list"}).out;
  for (const char* words :
       {"portable:normal:bf16", "multiplex:f32", "reference", "disjoint", "unconfirmed"}) {
    EXPECT_THAT(all, HasSubstr(words));
  }
  EXPECT_THAT(rngcheck({"list", "jax"}).out, ::testing::Not(HasSubstr("portable")));
}

TEST(Usage, UnknownNamesGetTheNearest) {
  expect_refused({}, "a verb is missing");
  expect_refused({"chek"}, "did you mean 'check'?");
  expect_refused({"check", "--requre-gpu"}, "did you mean '--require-gpu'?");
  expect_refused({"check", "--contract", "disjiont"}, "did you mean 'disjoint'?");
  expect_refused({"check", "--require", "strem"}, "did you mean 'stream'?");
  expect_refused({"check", "--format", "xml"}, "unknown format 'xml'");
  expect_refused({"check", "portable:unifrom"}, "did you mean 'portable:uniform'?");
  expect_refused({"check", "zz*"}, "nothing matches");
  expect_refused({"check", "--gpu", "a1000"}, "did you mean 'a100'?");
  expect_refused({"golden", "verfy"}, "did you mean 'verify'?");
  expect_refused({"audit", "kernel.cpp", "--expect", "norml"}, "did you mean 'normal'?");
}

TEST(Usage, BadOptionsAreRefusedBeforeAnythingRuns) {
  expect_refused({"audit"}, "an argument is missing");
  expect_refused({"audit", "a.cpp", "b.cpp"}, "unexpected argument 'b.cpp'");
  expect_refused({"audit", "a.cpp", "--expect", "bernoulli:1.5"}, "p must be in [0, 1]");
  expect_refused({"audit", "a.cpp", "--expect", "dropout"}, "dropout:p");
  expect_refused({"audit", "a.cpp", "--expect", "uniform:2:2"}, "empty");
  expect_refused({"audit", "a.cpp", "--timeout", "nan"}, "--timeout");
  expect_refused({"audit", "a.cpp", "--budget", "-1"}, "above 0");
  expect_refused({"audit", "a.cpp", "--quick", "--thorough"}, "not both");
  expect_refused({"check", "--seed", "1", "--seed", "2"}, "twice");
  expect_refused({"check", "--store", "--verbose"}, "--store");
  expect_refused({"check", "--report", "/no/such/folder/report.html"}, "cannot write");
  expect_refused({"golden", "verify", "--force"}, "--force is for");
  expect_refused({"replay", "r1,portable:bits:u32,memory,cpu,shape=1"}, "no whole replay token");
}

}  // namespace
}  // namespace rngcheck::testing
