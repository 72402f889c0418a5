#include <algorithm>

#include "contracts/golden/update.hpp"
#include "contracts/subjects/compiler.hpp"
#include "tools/cli/session.hpp"

namespace rngcheck::cli {
namespace {

using namespace contracts;

struct Selection {
  LoadSpec spec;
  std::vector<std::string> globs;
  std::string store;
};

Selection read_selection(const Arguments& arguments) {
  Selection selection{.spec = {.compiler_flags = arguments.passed_on},
                      .store = arguments.text("store")};
  for (auto word = arguments.positional.begin() + 1; word != arguments.positional.end(); ++word) {
    if (!is_kernel_file(*word)) {
      selection.globs.push_back(*word);
    } else if (!std::exchange(selection.spec.file, *word).empty()) {
      refuse("give one kernel file at a time");
    }
  }
  if (selection.spec.is_builtin() && !arguments.passed_on.empty())
    refuse("compiler flags are for a kernel file; give one");
  if (!selection.spec.is_builtin() && selection.store.empty())
    refuse("your own kernel needs a store of its own: give --store DIR");
  if (selection.store.empty()) selection.store = default_store();
  return selection;
}

/// The subjects of the store that no longer exist. A store may be shared by several kernel files,
/// so only a run over all built-in subjects can tell.
std::vector<std::string> orphans(const Selection& selection, const GoldenStore& store,
                                 const std::vector<std::string>& subjects) {
  std::vector<std::string> names;
  if (!selection.spec.is_builtin() || !selection.globs.empty()) return names;
  for (const auto& [name, cases] : store.cases()) {
    if (std::ranges::count(subjects, name) == 0) names.push_back(name);
  }
  return names;
}

int verify(Session& session, const Selection& selection) {
  session.options.store = selection.store;
  Supervisor& supervisor = session.load(selection.spec);
  const GoldenStore store(selection.store);
  const std::vector<std::string> subjects = session.subjects_matching(selection.globs);
  std::vector<Job> jobs = session.jobs_for(subjects);
  const auto is_recorded = [&](const Job& job) { return store.cases().contains(job.subject); };
  if (!store.is_complete() && std::ranges::none_of(jobs, is_recorded) && !selection.globs.empty()) {
    refuse("nothing in ", selection.store, " matches ", join(selection.globs, " "),
           "; leave that out to verify all of it");
  }
  std::erase_if(jobs, [&](const Job& job) {
    return job.contract != "golden" || (!store.is_complete() && !is_recorded(job));
  });
  std::vector<Result> results = supervisor.run(jobs);
  for (const std::string& name : orphans(selection, store, subjects)) {
    results.push_back({.job = {name, "golden"},
                       .verdict = Verdict::fail,
                       .reason = "the store has cases of it, but it is no built-in subject; name "
                                 "its kernel file, or drop them with `golden update --force`"});
  }
  if (results.empty())
    throw SubjectFault(cat(selection.store, " has no cases of ", selection.spec.file,
                           "; `rngcheck golden update` adds them"));
  return session.finish(std::move(results));
}

int update(Session& session, const Selection& selection, bool writes, bool force) {
  const bool exists = std::filesystem::exists(selection.store);
  session.options.store = exists || !writes ? selection.store : "";
  Supervisor& supervisor = session.load(selection.spec);
  const std::vector<std::string> subjects = session.subjects_matching(selection.globs);
  const auto orphaned = [&](const GoldenStore& store) {
    std::vector<GoldenCase> cases;
    for (const std::string& name : orphans(selection, store, subjects))
      std::ranges::copy(store.cases().at(name), std::back_inserter(cases));
    return cases;
  };
  const UpdateOutcome outcome =
      update_store(selection.store, supervisor.record(subjects), {writes, force, orphaned});
  print(outcome.message);
  return outcome.is_current ? 0 : 1;
}

int run(const Arguments& arguments) {
  const std::vector<std::string> actions = {"verify", "diff", "update"};
  const std::string& action = arguments.positional.front();
  if (std::ranges::count(actions, action) == 0) refuse_unknown("action", action, actions);
  if (arguments.has("force") && action != "update") refuse("--force is for `golden update`");
  for (const char* option : {"format", "report", "known", "require"}) {
    if (arguments.has(option) && action != "verify")
      refuse("--", option, " is for `golden verify`");
  }
  const Selection selection = read_selection(arguments);
  Session session(arguments, cat("golden verify of ", selection.store), Effort::standard);
  try {
    return action == "verify"
               ? verify(session, selection)
               : update(session, selection, action == "update", arguments.has("force"));
  } catch (const Unavailable& reason) {
    if (arguments.has("require-gpu"))
      throw SubjectFault(cat("--require-gpu was given: ", reason.what()));
    throw;
  }
}

}  // namespace

Verb golden_verb() {
  return {.name = "golden",
          .usage = "verify|diff|update [FILE] [GLOB...] [OPTIONS] [-- COMPILER FLAGS]",
          .summary =
              "Hold the built-in subjects, or the kernels in FILE, to a golden store.\n\n"
              "  verify   check every available back end against the store\n"
              "  diff     show what an update would do; exit 1 if anything\n"
              "  update   add missing cases; change or remove others only with --force",
          .options = Options{{"store", "DIR", "the store (default: the project's)"},
                             {"force", nullptr, "let update change and remove cases"}} +
                     report_options(),
          .examples =
              "  rngcheck golden verify\n"
              "  rngcheck golden update 'portable:*'\n"
              "  rngcheck golden update dropout.cu --store tests/golden\n",
          .run = run,
          .least_positional = 1,
          .most_positional = SIZE_MAX,
          .takes_compiler_flags = true};
}

}  // namespace rngcheck::cli
