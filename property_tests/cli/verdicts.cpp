#include "property_tests/cli/verdicts.hpp"

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <string>

namespace rngcheck::testing {

Verdicts verdicts_of(const Words& arguments, void (*in_child)()) {
  Words command = arguments;
  command.insert(command.begin() + 1, {"--format", "json"});
  const Ran ran = rngcheck(command, in_child);
  EXPECT_EQ(ran.err, "");
  Verdicts verdicts{.exit_code = ran.exit_code, .all = ran.out};
  const auto report = nlohmann::json::parse(ran.out);
  for (const auto& result : report.at("results")) {
    const std::string verdict = result.at("verdict");
    verdicts.contracts[verdict].insert(result.at("contract").get<std::string>());
    if (verdict == "pass" || verdict == "skip") continue;
    verdicts.failures += result.dump() + '\n';
    if (verdicts.token.empty() && result.contains("failure"))
      verdicts.token = result["failure"].value("token", "");
  }
  return verdicts;
}

void hide_gpus() { setenv("CUDA_VISIBLE_DEVICES", "", 1); }

}  // namespace rngcheck::testing
