// The release's verbs, and the options that are a verb's own.
#include <gmock/gmock.h>
#include <string>
#include <string_view>

#include "property_tests/release/fixtures.hpp"
#include "property_tests/release/runs.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

Words words(std::string_view line) { return split(line, ' '); }

std::string output_of(const Words& arguments, int exit_code = 0) {
  const Ran ran = run_without_gpus(arguments);
  EXPECT_EQ(ran.exit_code, exit_code) << join(arguments, " ") << '\n' << ran.err << ran.out;
  return ran.out;
}

TEST(ReleasedVerb, HelpAndVersion) {
  EXPECT_THAT(output_of({"--version"}), StartsWith("rngcheck "));
  const std::string overview = output_of({"--help"});
  EXPECT_EQ(output_of({"-h"}), overview);
  EXPECT_EQ(output_of({"help"}), overview);
  for (const std::string& verb : words("list check audit replay golden dump explain bench")) {
    EXPECT_THAT(overview, HasSubstr(cat("\n  ", verb, ' ')));
    EXPECT_THAT(output_of({verb, "--help"}), StartsWith("Usage: rngcheck " + verb));
    EXPECT_THAT(output_of({verb, "-h"}), StartsWith("Usage: rngcheck " + verb));
  }
  expect_refused({"nonsense"}, "nonsense");
}

TEST(ReleasedVerb, List) {
  const std::string all = output_of({"list"});
  for (const std::string& name :
       words("determinism offset restore agreement golden memory disjoint independent seeds width "
             "range distribution invariance backward stream graph reference cpu cuda portable")) {
    EXPECT_THAT(all, HasSubstr(cat("\n  ", name, ' ')));
  }
  const std::string some = output_of({"list", "multiplex*", "*:i64", "sequence-erase"});
  for (const std::string& dtype : words("f16 bf16 f32 f64 i32 i64")) {
    EXPECT_THAT(some, HasSubstr("multiplex:" + dtype));
    EXPECT_THAT(some, HasSubstr("multiplex-grad:" + dtype));
  }
  EXPECT_THAT(some, HasSubstr("sequence-erase:i32"));
  EXPECT_THAT(some, HasSubstr("sequence-erase:i64"));
  EXPECT_THAT(some, Not(HasSubstr("portable:uniform")));
}

TEST(ReleasedVerb, CheckAndGoldenHaveADefaultStore) {
  EXPECT_EQ(json_of(words("check paddle-cpu:bits --contract golden"), 0)["/counts/pass"], "1");
  EXPECT_EQ(json_of(words("golden verify paddle-cpu:bits"), 0)["/counts/pass"], "1");
}

TEST(ReleasedVerb, CheckModelsTheGivenGeometry) {
  const auto input = [](const char* geometry) {
    const Words command = check("paddle-cuda:truncated-normal:f32") + words("--contract width");
    return json_of(command + words(geometry), 0)["/results/0/failure/input"];
  };
  EXPECT_THAT(input("--gpu t4"), HasSubstr("gpu=40x1024"));
  EXPECT_THAT(input("--sm-count 3 --threads-per-sm 256"), HasSubstr("gpu=3x256"));
}

TEST(ReleasedVerb, AuditExpectsEveryLaw) {
  const auto seen = [](const char* kernel, const char* subject, const char* law, int exit_code) {
    return json_of({"audit", built_kernel(kernel), "--subject", subject, "--quick", "--contract",
                    "distribution", "--expect", law},
                   exit_code)["/results/0/failure/seen"];
  };
  for (const char* law : {"uniform", "uniform:0:1"}) EXPECT_EQ(seen("short_form", "*", law, 0), "");
  for (const char* law : {"bits", "randint:0:4294967296"})
    EXPECT_EQ(seen("fixed_faults", "reads_size", law, 0), "");
  EXPECT_EQ(seen("long_form", "dropout", "bernoulli:0.75", 0), "");
  for (const char* law : {"uniform:0:2", "normal", "normal:1:2", "exponential", "exponential:3",
                          "truncated-normal", "truncated-normal:0:1:0:inf", "dropout:0.1"}) {
    EXPECT_THAT(seen("short_form", "*", law, 1), HasSubstr("p <= ")) << law;
  }
}

TEST(ReleasedVerb, AuditHoldsAKernelToAProfile) {
  const Words audit = {"audit", built_kernel("short_form"), "--quick", "--contract", "agreement"};
  const auto input = [&](const char* options, int exit_code) {
    return json_of(audit + words(options), exit_code)["/results/0/failure/input"];
  };
  EXPECT_EQ(input("--like portable:uniform --param low=0 --param high=1", 0), "");
  EXPECT_THAT(input("--like portable:uniform --param high=2", 1), HasSubstr("param.high=2"));
  EXPECT_THAT(input("--like portable:uniform --expect uniform:0:3", 1), HasSubstr("param.high=3"));
  EXPECT_THAT(input("--like torch-cuda:uniform --gpu t4", 1), HasSubstr("gpu=40x1024"));
  EXPECT_THAT(input("--like torch-cuda:uniform --sm-count 3 --threads-per-sm 256", 1),
              HasSubstr("gpu=3x256"));
}

TEST(ReleasedVerb, AuditCompilesWithTodaysHeaderAndTheGivenFlags) {
  const Words audit = Words{"audit", fixture("kernels/faults.c")} +
                      words("--quick --contract memory --subject skips_* --subject always_fails");
  const Leaves report = json_of(audit + words("-- -O0 -DFIXED"), 0);
  EXPECT_EQ(report["/results/*/subject"], "always_fails skips_last_element");
  EXPECT_EQ(report["/results/*/verdict"], "pass pass");
}

TEST(ReleasedVerb, GoldenDiffsAndUpdates) {
  const Scratch scratch;
  const Words store = {"--store", scratch.path("store"), "triton:bits"};
  EXPECT_THAT(output_of(words("golden update") + store), HasSubstr("+ triton:bits:u32"));
  output_of(words("golden diff") + store);

  std::string cases = contents_of(scratch.path("store/cases.golden"));
  const std::string recorded = cases;
  cases.insert(cases.find("offset_after=") + 13, "9");
  scratch.write("store/cases.golden", cases);
  EXPECT_THAT(output_of(words("golden diff") + store, 1), HasSubstr("~ triton:bits:u32"));
  output_of(words("golden update") + store, 1);
  EXPECT_EQ(contents_of(scratch.path("store/cases.golden")), cases);
  output_of(words("golden update --force") + store);
  EXPECT_EQ(contents_of(scratch.path("store/cases.golden")), recorded);
}

TEST(ReleasedVerb, GoldenCompilesWithTheGivenFlags) {
  const Leaves report = json_of({"golden", "verify", fixture("kernels/short_form.c"), "--store",
                                 fixture("kernel_store"), "--", "-DRESERVES_HALF"},
                                1);
  EXPECT_THAT(report["/results/0/failure/seen"], HasSubstr("offset"));
}

TEST(ReleasedVerb, DumpDrawsTheCallThatItIsGiven) {
  const auto dump = [](const char* options) { return output_of(Words{"dump"} + words(options)); };
  EXPECT_EQ(dump("--op bits --n 2 --seed 0"), "1713891541\n3781805453\n");
  EXPECT_EQ(dump("--op bits --n 4 --seed 0 --first 1 --count 1 --format text"), "3781805453\n");
  EXPECT_EQ(dump("--op bits --n 1 --seed 0 --format raw --backend reference"), "\xD5\xE8\x27\x66");
  EXPECT_EQ(dump("--op normal --dtype f16 --n 1 --seed 0x2a --offset 8 --subsequence 3 --param "
                 "mean=5 --param std=0.5 --backend cpu --threads 1"),
            "5.6015625\n");
  EXPECT_EQ(dump("--profile torch-cuda --op uniform --n 50000 --first 49999 --seed 1 --gpu t4"),
            "0.61113495\n");
  EXPECT_EQ(dump("--profile torch-cuda --op uniform --n 50000 --first 49999 --seed 1 --sm-count 3 "
                 "--threads-per-sm 256"),
            "0.60325235\n");
  output_of(words("dump --op bits --n 1 --seed 0 --backend cuda"), 77);
}

TEST(ReleasedVerb, DumpReadsAndWritesFiles) {
  const Scratch scratch;
  const Ran first = run_without_gpus(
      words("dump --op bits --n 3 --seed 0 --format npy") +
      Words{"--output", scratch.path("a.npy"), "--save-state", scratch.path("state")});
  EXPECT_EQ(first.err, "offset_after=4\n");
  EXPECT_THAT(contents_of(scratch.path("a.npy")), StartsWith("\x93NUMPY"));
  output_of(words("dump --op bits --n 1") +
            Words{"--load-state", scratch.path("state"), "-o", scratch.path("next")});
  EXPECT_EQ(contents_of(scratch.path("next")),
            output_of(words("dump --op bits --n 1 --seed 0 --offset 4")));
}

class ReleasedExplain : public ::testing::Test {
 protected:
  std::string dumped(const std::string& offset) const {
    output_of(words("dump --op bernoulli --param p=0.137 --n 400 --seed 7 --format npy --offset") +
              Words{offset, "-o", scratch_.path(offset + ".npy")});
    return scratch_.path(offset + ".npy");
  }

 private:
  Scratch scratch_;
};

TEST_F(ReleasedExplain, FindsTheCall) {
  const Words explain = Words{"explain", dumped("64")} + words("--seed 7 --param p=0.137");
  const Leaves found = json_of(explain + words("--max-offset 64"), 0);
  EXPECT_EQ(found["/ok"] + ' ' + found["/seed"], "true 7");
  EXPECT_EQ(found["/arrays/0/matches/0/offset"], "64");
  EXPECT_EQ(found["/arrays/0/matches/0/params/p"], "0.137");
  for (const std::string& key :
       words("name dtype shape/0 matches/0/profile matches/0/op matches/0/dtype matches/0/geometry "
             "matches/0/gpus matches/0/column_major matches/0/matched matches/0/rounded "
             "matches/0/summary matches/0/command")) {
    EXPECT_NE(found["/arrays/0/" + key], "") << key;
  }
  EXPECT_NE(json_of(explain + words("--max-offset 8"), 1)["/arrays/0/searched/0"], "");
  EXPECT_THAT(output_of(explain + words("--max-offset 64 --format text")),
              HasSubstr("rngcheck dump"));
  EXPECT_THAT(output_of(explain + words("--max-offset 64 --format junit")), HasSubstr("<testcase"));
}

TEST_F(ReleasedExplain, SaysWhyTwoDiffer) {
  const Leaves found = json_of(Words{"explain", dumped("0"), dumped("64")} +
                                   words("--seed 7 --param p=0.137 --max-offset 64"),
                               0);
  EXPECT_EQ(found["/causes/0/kind"], "offset");
  EXPECT_NE(found["/causes/0/text"], "");
}

TEST(ReleasedVerb, Bench) {
  const Scratch scratch;
  const std::string peers = scratch.write("peers.sh", R"(
    while read -r question; do
      case $question in
        *'"peers"'*) echo '["Peer"]' ;;
        *'"time"'*) echo 5 ;;
        *) echo '[]' ;;
      esac
    done <&3 >&3)");
  const Words bench = words("bench portable:bits --sizes 12,13 --samples 2");
  const Leaves timed = json_of(
      bench + words("--backend cpu --python sh") +
          Words{"--peers", peers, "--json", scratch.path("a.json"), "--svg", scratch.path("a.svg")},
      0);
  EXPECT_EQ(timed["/results/*/n"], "4096 8192");
  EXPECT_EQ(timed["/results/0/contenders/0/samples"], "2");
  EXPECT_THAT(timed["/results/0/contenders/*/name"], HasSubstr("Peer"));
  for (const std::string& key :
       words("subject device setting bytes contenders/0/seconds "
             "contenders/0/spread contenders/0/gb_per_s contenders/0/ratio"))
    EXPECT_NE(timed["/results/0/" + key], "") << key;
  for (const char* key : {"/rngcheck", "/cpu", "/gpu"}) EXPECT_NE(timed[key], "") << key;
  EXPECT_NE(timed["/notes"] + timed["/notes/*"], "");
  EXPECT_EQ(Leaves(contents_of(scratch.path("a.json")))["/results/*/n"], "4096 8192");
  EXPECT_THAT(contents_of(scratch.path("a.svg")), HasSubstr("</svg>"));
  EXPECT_THAT(output_of(bench + words("--backend all --format text")), HasSubstr("2^13"));
  output_of(bench + words("--backend cuda"), 77);
}

}  // namespace
}  // namespace rngcheck::testing
