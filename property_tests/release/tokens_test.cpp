// The release's replay tokens still replay, and mean the trials that they meant.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <iterator>
#include <map>
#include <string>
#include <vector>

#include "property_tests/release/fixtures.hpp"
#include "property_tests/release/runs.hpp"
#include "property_tests/support/expectations.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::testing {
namespace {

namespace fs = std::filesystem;

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

/// A copy of the folder in which the tokens were printed.
class ReleasedToken : public ::testing::Test {
 protected:
  ReleasedToken() {
    fs::copy(fixture("kernels"), folder_);
    fs::copy(fixture("store"), folder_ / "store", fs::copy_options::recursive);
    for (const char* stem : {"short_form", "long_form", "faults"})
      fs::copy(built_kernel(stem), folder_);
  }

  void fix_the_faults() const {
    fs::copy(built_kernel("fixed_faults"), folder_ / "faults.so",
             fs::copy_options::overwrite_existing);
  }

  /// With its paths in that copy. A token without paths stays as it is.
  std::string moved_here(const std::string& token) const {
    constexpr const char* kPrintedIn = "/tmp/kernels";
    if (token.find(kPrintedIn) == std::string::npos) return token;
    std::string escaped;
    for (const unsigned char byte : folder_.string()) escaped += cat('%', to_hex(byte, 1));
    const std::string body = replaced(token.substr(0, token.rfind(',')), kPrintedIn, escaped);
    return cat(body, ',', sha256_of(body).substr(0, 4));
  }

 private:
  Scratch scratch_;
  fs::path folder_ = scratch_.path("kernels");
};

/// The token's trial, as a report's `input` has it.
std::string input_of(const Words& fields) {
  const Words not_of_the_trial = {"effort", "file", "flag", "in", "expect", "like", "store"};
  Words trial;
  std::copy_if(fields.begin() + 4, fields.end() - 1, std::back_inserter(trial),
               [&](const std::string& field) {
                 return std::ranges::count(not_of_the_trial, split(field, '=').front()) == 0;
               });
  return replaced(join(trial, " "), "%2c", ",");
}

TEST_F(ReleasedToken, GetsTheVerdictThatItGot) {
  const std::vector<Words> rows = rows_of("tokens.txt");
  EXPECT_EQ(rows.size(), 58U);
  for (const Words& row : rows) {
    const std::string& verdict = row[0];
    const Words fields = split(row[1], ',');
    SCOPED_TRACE(row[1]);
    const int exit_code = verdict == "fail" ? 1 : verdict == "skip" ? 77 : 0;
    const Leaves report = json_of({"replay", moved_here(row[1])}, exit_code);
    const std::string job = cat(fields[1], ' ', fields[2], ' ', fields[3]);
    EXPECT_EQ(verdicts_in(report), (std::map<std::string, std::string>{{job, verdict}}));
    const bool failed = verdict == "fail" || verdict == "known";
    EXPECT_EQ(report["/results/0/failure/input"], failed ? input_of(fields) : "");
  }
}

// So it was the fault that failed the trial, and not a word that is no longer understood.
TEST_F(ReleasedToken, PassesOnceTheFaultIsFixed) {
  fix_the_faults();
  int replayed = 0;
  for (const Words& row : rows_of("tokens.txt")) {
    if (row[1].find("/faults.so") == std::string::npos) continue;
    SCOPED_TRACE(row[1]);
    EXPECT_EQ(json_of({"replay", moved_here(row[1])}, 0)["/results/*/verdict"], "pass");
    ++replayed;
  }
  EXPECT_EQ(replayed, 31);
}

TEST_F(ReleasedToken, PassesOnTheGpuIfItIsForOne) {
  RNGCHECK_NEEDS_GPU();
  int replayed = 0;
  for (const Words& row : rows_of("tokens.txt")) {
    if (split(row[1], ',')[3] != "cuda") continue;
    const Ran ran = rngcheck({"replay", row[1]});
    EXPECT_EQ(ran.exit_code, 0) << ran.err << ran.out;
    ++replayed;
  }
  EXPECT_EQ(replayed, 2);
}

}  // namespace
}  // namespace rngcheck::testing
