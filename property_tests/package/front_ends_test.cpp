// The command, the C++ call and Python give one report for one subject under the same options.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>
#include <vector>

#include "contracts/support/files.hpp"
#include "contracts/support/process.hpp"
#include "rngcheck/audit.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck {
namespace {

using Json = nlohmann::json;
using Words = std::vector<std::string>;
using ::testing::HasSubstr;

/// The same options, as each front end takes them.
struct Asked {
  std::string file;
  Words flags;
  AuditOptions options;
  std::string arguments;
};

Json without_times(const std::string& text) {
  if (!Json::accept(text)) throw std::runtime_error(text);
  return Json::parse(text, [](int, Json::parse_event_t event, const Json& key) {
    return event != Json::parse_event_t::key || !key.get<std::string>().starts_with("seconds");
  });
}

Json from_the_command(const Asked& asked) {
  Words command = {RNGCHECK_PROGRAM, "audit", asked.file, "--format=json", "--jobs=1"};
  command.insert(command.end(), asked.flags.begin(), asked.flags.end());
  return without_times(contracts::run_program(command, {}).output);
}

Json from_cpp(Asked asked) {
  asked.options.format = "json";
  return without_times(audit(asked.file, asked.options).text);
}

/// A build with RNGCHECK_PYTHON has it.
std::filesystem::path python() {
  return std::filesystem::path(RNGCHECK_PROGRAM).replace_filename("python-with-rngcheck");
}

Json from_python(const Asked& asked) {
  const std::string code =
      cat("import rngcheck, sys; print(rngcheck.audit(sys.argv[1], ", asked.arguments, ").json())");
  return without_times(contracts::run_program({python(), "-c", code, asked.file}, {}).output);
}

/// Returns the command's report.
Json expect_one_report(const Asked& asked) {
  Json report = from_the_command(asked);
  EXPECT_EQ(Json::diff(report, from_cpp(asked)), Json::array());
  if (exists(python())) {
    EXPECT_EQ(Json::diff(report, from_python(asked)), Json::array());
  }
  return report;
}

class FrontEnds : public ::testing::Test {
 protected:
  void TearDown() override {
    if (!exists(python()) && !HasFailure())
      GTEST_SKIP() << "compared all but Python, which is not built";
  }

  const std::string sound_ = RNGCHECK_SOURCE_DIR "/examples/sound.cpp";
  const std::string faulty_ = RNGCHECK_SOURCE_DIR "/examples/faulty.cpp";
};

TEST_F(FrontEnds, AgreeOnAFailure) {
  const Json report = expect_one_report(
      {faulty_,
       {"--quick", "--seed=7", "--expect=uniform", "--contract=disjoint,range,graph", "--", "-O1"},
       {.expect = "uniform",
        .contracts = {"disjoint", "range", "graph"},
        .effort = AuditEffort::quick,
        .compiler_flags = {"-O1"},
        .seed = 7},
       "quick=True, seed=7, expect='uniform', contracts=['disjoint', 'range', 'graph'], "
       "compiler_flags=['-O1']"});
  EXPECT_EQ(report["counts"], Json({{"pass", 1}, {"fail", 1}, {"skip", 1}, {"known", 0}}));
  EXPECT_EQ(report["conditions"], "quick effort, seed 7");
}

TEST_F(FrontEnds, AgreeOnAModelAndAKnownFailure) {
  const contracts::TemporaryFolder folder;
  const std::string known = folder.path() / "known.txt";
  contracts::write_file(known, "agreement # another stream\n");
  const Json report = expect_one_report(
      {sound_,
       {"--quick", "--like=paddle-cuda:bernoulli", "--param=p=0.25", "--sm-count=2",
        "--threads-per-sm=512", "--known", known, "--contract=agreement,memory", "--shard=1/2",
        "--subject=s*"},
       {.like = "paddle-cuda:bernoulli",
        .known = known,
        .contracts = {"agreement", "memory"},
        .effort = AuditEffort::quick,
        .params = {{"p", "0.25"}},
        .gpu = "2x512",
        .subjects = {"s*"},
        .shard = "1/2"},
       cat("quick=True, like='paddle-cuda:bernoulli', params={'p': 0.25}, gpu=(2, 512), "
           "contracts=['agreement', 'memory'], shard='1/2', subjects='s*', known='",
           known, "'")});
  ASSERT_EQ(report["results"].size(), 1U);
  const Json& result = report["results"][0];
  EXPECT_EQ(result["verdict"], "known");
  EXPECT_THAT(result["failure"]["input"].get<std::string>(), HasSubstr("gpu=2x512 param.p=0.25"));
  EXPECT_EQ(result["remark"], "paddle-cuda:bernoulli is unconfirmed: modelled by reading only");
}

TEST_F(FrontEnds, EachSpellsAnOptionItsOwnWay) {
  const Asked asked{sound_,
                    {"--contract=golden", "--require=golden"},
                    {.contracts = {"golden"}, .require = {"golden"}},
                    "contracts='golden', require='golden'"};
  const auto reason = [](const Json& report) { return report["results"][0]["reason"]; };
  EXPECT_EQ(reason(from_the_command(asked)),
            "skipped, but --require golden was given: no golden store was given (--store DIR)");
  EXPECT_EQ(reason(from_cpp(asked)),
            "skipped, but .require = golden was given: no golden store was given (.store)");
  if (exists(python())) {
    EXPECT_EQ(reason(from_python(asked)),
              "skipped, but require=golden was given: no golden store was given (store=)");
  }
}

}  // namespace
}  // namespace rngcheck
