#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "contracts/subjects/compiler.hpp"
#include "impl/base/names.hpp"
#include "tools/cli/auditing.hpp"
#include "tools/cli/default_store.hpp"
#include "tools/cli/setting.hpp"

namespace rngcheck::cli {
namespace {

using namespace contracts;

AuditRequest read_golden_request(const Arguments& arguments) {
  AuditRequest request = read_request(arguments);
  AuditOptions& options = request.options;
  for (auto word = arguments.positional.begin() + 1; word != arguments.positional.end(); ++word) {
    if (!is_kernel_file(*word)) {
      options.subjects.push_back(*word);
    } else if (!std::exchange(request.name, *word).empty()) {
      refuse("give one kernel file at a time");
    }
  }
  if (request.name.empty() && !arguments.passed_on.empty())
    refuse("compiler flags are for a kernel file; give one");
  if (request.name.empty() && !options.gpu.empty())
    refuse(
        "--gpu is for a kernel file; the built-in subjects have cases for several GPUs as it is");
  if (!request.name.empty() && options.store.empty())
    refuse("your own kernel needs a store of its own: give --store DIR");
  if (options.store.empty()) options.store = default_store();
  return request;
}

void keep_what_the_store_holds(const AuditRequest& request, Selection& selection) {
  const AuditOptions& options = request.options;
  const GoldenStore store(options.store);
  const auto is_recorded = [&](const Job& job) { return store.cases().contains(job.subject); };
  if (!store.is_complete() && std::ranges::none_of(selection.jobs, is_recorded) &&
      !options.subjects.empty()) {
    refuse("nothing in ", options.store, " matches ", join(options.subjects, " "),
           "; leave that out to verify all of it");
  }
  std::erase_if(selection.jobs, [&](const Job& job) {
    return job.contract != "golden" || (!store.is_complete() && !is_recorded(job));
  });
  // Several kernels may share a store, so only a run over all built-in subjects can miss one.
  if (request.name.empty() && options.subjects.empty()) {
    for (const std::string& name : store.subjects_besides(selection.subjects)) {
      selection.settled.push_back(
          {.job = {name, "golden"},
           .verdict = Verdict::fail,
           .reason = "the store has cases of it, but it is no built-in subject; name "
                     "its kernel file, or drop them with `golden update --force`"});
    }
  }
  if (selection.jobs.empty() && selection.settled.empty())
    throw SubjectFault(cat(options.store, " has no cases of ", request.name,
                           "; `rngcheck golden update` adds them"));
}

int verify(AuditRequest request, const Arguments& arguments) {
  request.title = cat("golden verify of ", request.options.store);
  request.options.contracts = {"golden"};
  request.narrow = [&](Selection& selection) { keep_what_the_store_holds(request, selection); };
  return run_and_print(request, arguments);
}

int update(AuditRequest request, bool writes) {
  request.options.update = true;
  try {
    const UpdateOutcome outcome = update_golden(request, writes);
    print(outcome.message);
    return outcome.is_current ? 0 : 1;
  } catch (const Unavailable& reason) {
    if (request.options.require_gpu)
      throw SubjectFault(cat("--require-gpu was given: ", reason.what()));
    throw;
  }
}

int run(const Arguments& arguments) {
  const std::vector<std::string> actions = {"verify", "diff", "update"};
  const std::string& action =
      actions[detail::index_of_name("action", arguments.positional.front(), actions)];
  if (arguments.has("force") && action != "update") refuse("--force is for `golden update`");
  for (const char* option : {"format", "report", "known", "require"}) {
    if (arguments.has(option) && action != "verify")
      refuse("--", option, " is for `golden verify`");
  }
  const AuditRequest request = read_golden_request(arguments);
  return action == "verify" ? verify(request, arguments) : update(request, action == "update");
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
                             {"force", nullptr, "let update change and remove cases"},
                             device_option()} +
                     geometry_options() + report_options(),
          .examples =
              "  rngcheck golden verify\n"
              "  rngcheck golden update 'portable:*'\n"
              "  rngcheck golden update dropout.cu --store tests/golden\n"
              "  rngcheck golden update dropout.cu --store tests/golden --gpu a100\n",
          .run = run,
          .least_positional = 1,
          .most_positional = SIZE_MAX,
          .passes_words_on = true};
}

}  // namespace rngcheck::cli
