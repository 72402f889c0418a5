#include "tools/cli/session.hpp"

namespace rngcheck::cli {
namespace {

int run(const Arguments& arguments) {
  Session session(
      arguments,
      cat("check", arguments.positional.empty() ? "" : " ", join(arguments.positional, " ")),
      contracts::Effort::quick);
  session.options.job.geometry = read_geometry(arguments);
  if (session.options.store.empty()) session.options.store = default_store();
  contracts::Supervisor& supervisor = session.load({});
  return session.finish(
      supervisor.run(session.jobs_for(session.subjects_matching(arguments.positional))));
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
