#include <cstdint>
#include "tools/cli/auditing.hpp"
#include "tools/cli/default_store.hpp"
#include "tools/cli/setting.hpp"

namespace rngcheck::cli {
namespace {

int run(const Arguments& arguments) {
  contracts::AuditRequest request = read_request(arguments);
  request.title =
      cat("check", arguments.positional.empty() ? "" : " ", join(arguments.positional, " "));
  AuditOptions& options = request.options;
  options.subjects = arguments.positional;
  if (options.effort == AuditEffort::standard && !options.budget)
    options.effort = AuditEffort::quick;
  if (options.store.empty()) options.store = default_store();
  return run_and_print(request, arguments);
}

}  // namespace

Verb check_verb() {
  return {.name = "check",
          .usage = "[GLOB...] [OPTIONS]",
          .summary =
              "Check the built-in subjects against the contracts, on every back end.\n"
              "It is quick unless --budget or --thorough is given.",
          .options = plan_options() + report_options() + geometry_options() +
                     Options{{"store", "DIR", "the golden store (default: the project's)"}},
          .examples =
              "  rngcheck check\n"
              "  rngcheck check portable --require-gpu\n"
              "  rngcheck check 'torch-cuda:dropout:*' --contract disjoint --verbose\n",
          .run = run,
          .most_positional = SIZE_MAX};
}

}  // namespace rngcheck::cli
