#include "tools/cli/auditing.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "contracts/reports/escape.hpp"
#include "contracts/run/worker.hpp"
#include "contracts/support/cores.hpp"
#include "contracts/support/files.hpp"
#include "tools/cli/setting.hpp"
#include "tools/cli/spelling.hpp"

namespace rngcheck::cli {
namespace {

using namespace contracts;

constexpr const char* kClearLine = "\r\033[K";

bool is_terminal(int descriptor) {
  const char* const terminal = std::getenv("TERM");
  return isatty(descriptor) != 0 && (terminal == nullptr || std::string_view(terminal) != "dumb");
}

/// The values that a flag was given, read as the type of its option.
struct Given {
  std::string flag;
  std::vector<std::string> values;

  void into(std::string& option) const { option = values.front(); }
  void into(std::vector<std::string>& option) const { option = values; }
  void into(bool& option) const { option = true; }
  void into(double& option) const { option = parse_real(values.front(), flag); }
  void into(std::optional<double>& option) const { into(option.emplace()); }
  void into(uint64_t& option) const { option = parse_unsigned(values.front(), flag); }
  void into(int& option) const {
    option = static_cast<int>(parse_integer(values.front(), flag, INT32_MIN, INT32_MAX));
  }
  void into(auto& /*option*/) const {
    throw Error(cat(flag, " has a type that the command cannot read"));
  }
};

/// A flag that repeats is named for one of its values.
std::string flag_for(std::string option) {
  if (option == "contracts" || option == "subjects") option.pop_back();
  std::ranges::replace(option, '_', '-');
  return option;
}

void show_progress(size_t done, size_t total, const Job& job) {
  constexpr size_t kWidth = 72;
  const std::string line =
      printable(cat('[', done, '/', total, "] ", job.subject, ' ', job.contract).substr(0, kWidth));
  std::fprintf(stderr, "%s%s", kClearLine, line.c_str());
}

}  // namespace

Option device_option() {
  return {"device", "cpu|cuda",
          "where the file's tensors are (default: cuda if nvcc builds it, else cpu)"};
}

Options report_options() {
  return {{"format", "FORMAT", "text (default), json, junit or html"},
          {"report", "FILE.html",
           "also write a page with the verdicts and a picture of each statistical failure"},
          {"verbose,v", nullptr, "a line for each contract, however many subjects there are"},
          {"require-gpu", nullptr, "a skip for want of a GPU is a failure"},
          {"require", "CONTRACT", "a skip of this contract is a failure", true},
          {"known", "FILE", "accepted failures, a line each: [SUBJECT] CONTRACT # why"},
          {"timeout", "SECONDS", "a call that takes longer has hung (default 20)"},
          {"jobs,j", "N", "how many cores to use (default: all)"}};
}

Options plan_options() {
  return {{"contract", "NAME", "run only these contracts", true},
          {"quick", nullptr, "small sizes only"},
          {"thorough", nullptr, "more and larger sizes, and element counts around 2^31 and 2^32"},
          {"budget", "SECONDS",
           "cut the plan short, or repeat it on more data, to take this long after compiling"},
          {"shard", "I/N", "run only part I of N, from 1; the parts together are the whole run"},
          {"seed", "S", "choose other trials (default 0)"}};
}

AuditRequest read_request(const Arguments& arguments) {
  AuditOptions options{.compiler_flags = arguments.passed_on,
                       .params = param_texts(arguments),
                       .jobs = contracts::core_count()};
  for_each_option(options, [&](const char* name, auto& option) {
    const std::string flag = flag_for(name);
    if (arguments.has(flag)) Given{cat("--", flag), arguments.all(flag)}.into(option);
  });
  options.gpu = gpu_text(arguments);
  if (arguments.has("quick") && arguments.has("thorough"))
    refuse("give --quick or --thorough, but not both");
  if (arguments.has("quick")) options.effort = Effort::quick;
  if (arguments.has("thorough")) options.effort = Effort::thorough;
  return {.program = this_program(),
          .options = std::move(options),
          .spelling = command_spelling(),
          .progress = is_terminal(STDERR_FILENO) ? show_progress : Progress{}};
}

int make_and_print(const std::function<Report()>& make, const Arguments& arguments,
                   int descriptor) {
  // Opened first, so that a bad path costs no time.
  std::optional<OutputFile> page;
  if (arguments.has("report")) page.emplace(arguments.text("report"));
  const Report report = make();
  const bool colour = is_terminal(descriptor) && std::getenv("NO_COLOR") == nullptr;
  // Neither output's failure may cost the other.
  std::exception_ptr unwritten;
  try {
    if (page) {
      page->write(render_html(report));
      page->commit();
    }
  } catch (const InvalidArgument&) {
    unwritten = std::current_exception();
  }
  const std::string text =
      render(report, arguments.text("format", "text"), {colour, arguments.has("verbose")});
  if (descriptor == STDOUT_FILENO) {
    print(text);
  } else {
    std::fputs(text.c_str(), stderr);
  }
  if (unwritten) std::rethrow_exception(unwritten);
  return report.exit_code();
}

int run_and_print(const AuditRequest& request, const Arguments& arguments) {
  const auto make = [&] {
    Report report = audit(request);
    if (request.progress) std::fputs(kClearLine, stderr);
    return report;
  };
  return make_and_print(make, arguments, STDOUT_FILENO);
}

}  // namespace rngcheck::cli
