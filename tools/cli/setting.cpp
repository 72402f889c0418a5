#include "tools/cli/setting.hpp"
#include <cstdint>
#include <map>
#include <string>

namespace rngcheck::cli {

Options geometry_options() {
  return {{"gpu", "NAME",
           "the GPU that a profile models, or that a kernel is launched as on, such as a100"},
          {"sm-count", "N", "or its number of SMs"},
          {"threads-per-sm", "N", "and their threads"}};
}

std::map<std::string, std::string> param_texts(const Arguments& arguments) {
  std::map<std::string, std::string> texts;
  for (const std::string& field : arguments.all("param")) {
    const auto [name, value] = contracts::split_field(field);
    if (!texts.emplace(name, value).second) refuse("parameter ", name, " is given twice; keep one");
  }
  return texts;
}

std::string gpu_text(const Arguments& arguments) {
  if (!arguments.has("sm-count") && !arguments.has("threads-per-sm")) return arguments.text("gpu");
  if (arguments.has("gpu")) refuse("give --gpu, or --sm-count and --threads-per-sm, but not both");
  const auto count = [&](const std::string& name) {
    return parse_integer(arguments.required(name), cat("--", name), 1, INT32_MAX);
  };
  return cat(count("sm-count"), 'x', count("threads-per-sm"));
}

contracts::Setting read_setting(const Arguments& arguments) {
  return contracts::parse_setting(param_texts(arguments), gpu_text(arguments));
}

}  // namespace rngcheck::cli
