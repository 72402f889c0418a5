#include "property_tests/release/runs.hpp"

#include <fnmatch.h>
#include <gtest/gtest.h>

#include <cstddef>
#include <map>
#include <nlohmann/json.hpp>
#include <string>

#include "property_tests/release/fixtures.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::testing {

Ran run_without_gpus(const Words& arguments) {
  return rngcheck(arguments, [] { setenv("CUDA_VISIBLE_DEVICES", "", 1); });
}

Words check(const std::string& glob) {
  return {"check", glob, "--store", fixture("store/upstream")};
}

Leaves::Leaves(const std::string& json) {
  const auto flat = nlohmann::ordered_json::parse(json).flatten();
  for (const auto& [pointer, leaf] : flat.items()) {
    leaves_.emplace_back(pointer, leaf.is_string() ? leaf.get<std::string>() : leaf.dump());
  }
}

Words Leaves::all(const std::string& glob) const {
  Words found;
  for (const auto& [pointer, leaf] : leaves_) {
    if (fnmatch(glob.c_str(), pointer.c_str(), FNM_PATHNAME) == 0) found.push_back(leaf);
  }
  return found;
}

std::string Leaves::operator[](const std::string& glob) const { return join(all(glob), " "); }

Leaves json_of(Words arguments, int exit_code) {
  // Straight after the verb, since compiler flags come last.
  arguments.insert(arguments.begin() + 1, {"--format", "json"});
  const Ran ran = run_without_gpus(arguments);
  EXPECT_EQ(ran.exit_code, exit_code) << join(arguments, " ") << '\n' << ran.err << ran.out;
  return Leaves(ran.out.empty() ? "{}" : ran.out);
}

std::map<std::string, std::string> verdicts_in(const Leaves& report) {
  const Words subjects = report.all("/results/*/subject");
  const Words contracts = report.all("/results/*/contract");
  const Words backends = report.all("/results/*/backend");
  const Words verdicts = report.all("/results/*/verdict");
  std::map<std::string, std::string> by_job;
  for (size_t i = 0; i < verdicts.size(); ++i) {
    by_job[cat(subjects.at(i), ' ', contracts.at(i), ' ', backends.at(i))] = verdicts[i];
  }
  return by_job;
}

}  // namespace rngcheck::testing
