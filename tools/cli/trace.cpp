#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "contracts/run/worker.hpp"
#include "contracts/support/signals.hpp"
#include "contracts/tracing.hpp"
#include "impl/base/names.hpp"
#include "tools/cli/auditing.hpp"

namespace rngcheck::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* kUsage =
    "run [-o DIR] [--audit-ops] [--gpu NAME] -- COMMAND...\n"
    "       rngcheck trace check DIR\n"
    "       rngcheck trace diff DIR DIR [--resumed]";

fs::path find_recorder() {
  const fs::path prefix = fs::path(contracts::this_program()).parent_path().parent_path();
  // In a wheel, a build folder, an installation, and a checkout that may have moved.
  for (const fs::path& folder : {prefix / "_recorder", prefix / "python/rngcheck/_recorder",
                                 prefix / "share/rngcheck/_recorder",
                                 prefix.parent_path() / "tools/python/rngcheck/_recorder",
                                 fs::path(RNGCHECK_RECORDER_DIR)}) {
    if (fs::exists(folder / "boot/sitecustomize.py")) return folder;
  }
  refuse("the recorder is missing from ", (prefix / "share/rngcheck").string(),
         "; install rngcheck rather than copy its binary");
}

void require_only_for(const Arguments& arguments, const std::string& action, const char* own_action,
                      const std::vector<std::string>& options) {
  for (const std::string& option : options) {
    if (action != own_action && arguments.has(option))
      refuse("--", option, " is for `rngcheck trace ", own_action, '`');
  }
}

int run(const Arguments& arguments) {
  const std::vector<std::string> actions = {"run", "check", "diff"};
  const std::vector<std::string>& words = arguments.positional;
  const size_t folders = detail::index_of_name("action", words.front(), actions);
  const std::string& action = actions[folders];
  require_only_for(arguments, action, "run", {"output", "audit-ops", "gpu"});
  require_only_for(arguments, action, "diff", {"resumed"});
  if (action == "run" && (arguments.passed_on.empty() || words.size() > 1))
    refuse("the command goes after --, as in `rngcheck trace run -- python train.py`");
  if (action != "run" && (words.size() != 1 + folders || !arguments.passed_on.empty()))
    refuse("`rngcheck trace ", action, "` takes ", folders == 1 ? "one folder" : "two folders");

  const contracts::AuditRequest given = read_request(arguments);
  const contracts::TraceRequest request{given.options, given.spelling};
  const auto make_report = [&] {
    if (action == "run") {
      return contracts::run_traced({arguments.passed_on, arguments.text("output"),
                                    arguments.has("audit-ops"), find_recorder()},
                                   request);
    }
    contracts::heed_interrupts_at_once();
    return action == "check"
               ? contracts::check_trace(words[1], request)
               : contracts::diff_traces(words[1], words[2], arguments.has("resumed"), request);
  };
  return make_and_print(make_report, arguments, action == "run" ? STDERR_FILENO : STDOUT_FILENO);
}

}  // namespace

Verb trace_verb() {
  const Options own = {
      {"output,o", "DIR", "run: keep the trace in this folder"},
      {"audit-ops", nullptr, "run: also audit each random op of PyTorch's that the job used"},
      {"gpu", "NAME",
       "run: give PyTorch's random ops this GPU's numbers, such as a100 or 108x2048"},
      {"resumed", nullptr,
       "diff: the second run went on from a checkpoint of the first, to the same last step"}};
  Options reporting = report_options();
  std::erase_if(reporting,
                [](const Option& option) { return std::string_view(option.name) == "timeout"; });
  return {.name = "trace",
          .usage = kUsage,
          .summary =
              "Check how a whole Python program uses its generators, or why two runs differ.\n"
              "`run` records the command and checks it, and reports on standard error. It exits\n"
              "with 1 for a finding; otherwise 2 if the command failed, and 77 if nothing drew.",
          .options = own + reporting,
          .examples =
              "  rngcheck trace run -- python train.py\n"
              "  rngcheck trace run -o first --report trace.html -- torchrun --nproc-per-node 2 "
              "train.py\n"
              "  rngcheck trace diff first second\n",
          .run = run,
          .least_positional = 1,
          .most_positional = SIZE_MAX,
          .passes_words_on = true};
}

}  // namespace rngcheck::cli
