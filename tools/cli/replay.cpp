#include <algorithm>

#include "contracts/run/token.hpp"
#include "tools/cli/session.hpp"

namespace rngcheck::cli {
namespace {

int run(const Arguments& arguments) {
  const contracts::Replay replay = contracts::parse_token(arguments.positional.front());
  Session session(arguments, "replay", replay.effort);
  // If that folder is gone, the compiler will say what it misses.
  std::error_code ignored;
  if (!replay.folder.empty()) std::filesystem::current_path(replay.folder, ignored);
  session.options.store = replay.store;
  session.options.job.only = replay.trial;
  contracts::Supervisor& supervisor = session.load(replay.spec);
  const std::vector<contracts::Job> jobs =
      session.jobs_for(session.subjects_matching({replay.job.subject}));
  if (std::ranges::count(jobs, replay.job) == 0) {
    refuse(replay.job.subject, " no longer has ", replay.job.contract, " on the ",
           replay.job.backend, " back end; audit it again");
  }
  return session.finish(supervisor.run({replay.job}));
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
