// The options that say what a profile models: --param, and the GPU.
#pragma once

#include <map>
#include <string>

#include "contracts/model/trial.hpp"
#include "tools/cli/verb.hpp"

namespace rngcheck::cli {

Options geometry_options();

std::map<std::string, std::string> param_texts(const Arguments& arguments);
/// As AuditOptions takes it.
std::string gpu_text(const Arguments& arguments);

contracts::Setting read_setting(const Arguments& arguments);

}  // namespace rngcheck::cli
