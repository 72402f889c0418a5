#include <algorithm>
#include <filesystem>
#include <string>
#include <system_error>

#include "contracts/run/token.hpp"
#include "tools/cli/auditing.hpp"

namespace rngcheck::cli {
namespace {

/// Paths in the compiler flags are relative to that folder, and those of our options are not.
Arguments after_moving_to(const std::string& folder, Arguments arguments) {
  for (const char* option : {"known", "report"}) {
    if (arguments.has(option))
      arguments.options[option] = {std::filesystem::absolute(arguments.text(option))};
  }
  // If it is gone, the compiler will say what it misses.
  std::error_code ignored;
  std::filesystem::current_path(folder, ignored);
  return arguments;
}

int run(const Arguments& given) {
  const contracts::Replay replay = contracts::parse_token(given.positional.front());
  const Arguments arguments = replay.folder.empty() ? given : after_moving_to(replay.folder, given);
  contracts::AuditRequest request = read_request(arguments);
  request.name = replay.spec.file;
  request.title = "replay";
  request.only = replay.trial;
  AuditOptions& options = request.options;
  options.expect = replay.spec.expect;
  options.like = replay.spec.like;
  options.compiler_flags = replay.spec.compiler_flags;
  if (replay.spec.device) options.device = contracts::device_text(*replay.spec.device);
  if (const auto& gpu = replay.spec.launch_as)
    options.gpu = cat(gpu->sm_count, 'x', gpu->threads_per_sm);
  options.store = replay.store;
  options.effort = replay.effort;
  options.subjects = {replay.job.subject};
  options.contracts = {replay.job.contract};
  request.narrow = [&](contracts::Selection& selection) {
    if (std::ranges::count(selection.jobs, replay.job) == 0) {
      refuse(replay.job.subject, " no longer has ", replay.job.contract, " on the ",
             replay.job.backend, " back end; audit it again");
    }
    selection.jobs = {replay.job};
  };
  return run_and_print(request, arguments);
}

}  // namespace

Verb replay_verb() {
  return {.name = "replay",
          .usage = "TOKEN [OPTIONS]",
          .summary =
              "Run one failure again, from the token that its report printed.\n"
              "A kernel's file is compiled anew, so this also shows whether a fix works.",
          .options = report_options(),
          .examples =
              "  rngcheck replay r1,faulty,disjoint,cpu,shape=3,seed=0,file=/src/faulty.cpp,5be1\n",
          .run = run,
          .least_positional = 1,
          .most_positional = 1};
}

}  // namespace rngcheck::cli
