#include <gmock/gmock.h>

#include <boost/property_tree/ptree.hpp>
#include <boost/property_tree/xml_parser.hpp>
#include <nlohmann/json.hpp>
#include <sstream>
#include <vector>

#include "contracts/reports/report.hpp"

namespace rngcheck::contracts {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

constexpr const char* kHostile = "<script>alert(\"&'\")</script>]]>\x1b[2J\xff é";
constexpr const char* kAsText = "<script>alert(\"&'\")</script>]]>\uFFFD[2J\uFFFD é";

Report hostile_report() {
  const Failure failure{kHostile, kHostile, 3, Picture{kHostile, kHostile, {1, 2}, {0.1, 0.9}}};
  return {kHostile,
          kHostile,
          {{.job = {kHostile, "memory"},
            .verdict = Verdict::fail,
            .failure = failure,
            .trial = Trial{{4}},
            .token = "r1"},
           {.job = {kHostile, "seeds"},
            .verdict = Verdict::known,
            .reason = kHostile,
            .failure = failure},
           {.job = {kHostile, "graph"}, .verdict = Verdict::skip, .reason = kHostile},
           {.job = {kHostile, "range"}, .verdict = Verdict::pass, .remark = kHostile}},
          0,
          kHostile};
}

TEST(Reports, JunitIsWellFormedAndCountsNoSkipAsAPass) {
  std::istringstream xml(render_junit(hostile_report()));
  boost::property_tree::ptree tree;
  read_xml(xml, tree);
  const auto& suite = tree.get_child("testsuites.testsuite");
  EXPECT_EQ(suite.get<std::string>("<xmlattr>.name"), kAsText);
  EXPECT_EQ(suite.get<std::string>("testcase.failure.<xmlattr>.message"), kAsText);
  EXPECT_EQ(suite.get<int>("<xmlattr>.failures"), 1);
  EXPECT_EQ(suite.get<int>("<xmlattr>.skipped"), 2);
}

// The rules are those of junit-10.xsd in Jenkins's xUnit plugin.
TEST(Reports, JunitHasJustTheAttributesThatJenkinsTakes) {
  Report report = hostile_report();
  report.seconds = 1234.05678;
  std::istringstream xml(render_junit(report));
  boost::property_tree::ptree tree;
  read_xml(xml, tree);
  const auto attributes = [&](const std::string& path) {
    std::vector<std::string> names;
    for (const auto& attribute : tree.get_child(path + ".<xmlattr>"))
      names.push_back(attribute.first);
    return names;
  };
  using ::testing::UnorderedElementsAre;
  EXPECT_THAT(attributes("testsuites"),
              UnorderedElementsAre("name", "tests", "failures", "errors", "time"));
  EXPECT_THAT(attributes("testsuites.testsuite"),
              UnorderedElementsAre("name", "tests", "failures", "errors", "skipped"));
  EXPECT_THAT(attributes("testsuites.testsuite.testcase"),
              UnorderedElementsAre("classname", "name", "time"));
  EXPECT_EQ(tree.get<std::string>("testsuites.<xmlattr>.time"), "1234.057");
}

TEST(Reports, JsonParsesAndKeepsTheFailure) {
  const auto json = nlohmann::json::parse(render_json(hostile_report()));
  EXPECT_EQ(json["exit_code"], 1);
  EXPECT_EQ(json["results"][0]["failure"]["index"], 3);
  EXPECT_THAT(json["results"][0]["subject"].get<std::string>(), HasSubstr("</script>]]>"));
}

TEST(Reports, HtmlAndTextHoldNamesAsMereText) {
  const std::string html = render_html(hostile_report());
  EXPECT_THAT(html, HasSubstr("<svg"));
  for (const char* active : {"<script", "\x1b", "\xff", "src="})
    EXPECT_THAT(html, Not(HasSubstr(active)));
  EXPECT_THAT(html, Not(::testing::ContainsRegex("href=([^\"]|\"[^#])")));
  EXPECT_THAT(render_text(hostile_report(), {}), Not(HasSubstr("\x1b")));
  EXPECT_THAT(render_text(hostile_report(), {.colour = true}), HasSubstr("\x1b[1;31mFAIL"));
}

TEST(Reports, SkipsAloneAreNoSuccess) {
  Report report{.results = {{.verdict = Verdict::skip}}};
  EXPECT_EQ(report.exit_code(), 77);
  report.results.push_back({.verdict = Verdict::pass});
  EXPECT_EQ(report.exit_code(), 0);
  EXPECT_EQ(report.tally(), "1 passed, 0 failed, 1 skipped");
}

}  // namespace
}  // namespace rngcheck::contracts
