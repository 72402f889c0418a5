#include "tools/cli/session.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "contracts/checks/registry.hpp"
#include "contracts/golden/store.hpp"
#include "contracts/reports/escape.hpp"
#include "contracts/run/summary.hpp"
#include "contracts/subjects/compiler.hpp"

namespace rngcheck::cli {
namespace {

using namespace contracts;

constexpr const char* kClearLine = "\r\033[K";

bool is_terminal(int descriptor) {
  const char* const terminal = std::getenv("TERM");
  return isatty(descriptor) != 0 && (terminal == nullptr || std::string_view(terminal) != "dumb");
}

double positive_seconds(const Arguments& arguments, const std::string& name) {
  const double seconds = parse_real(arguments.text(name), cat("--", name));
  if (seconds <= 0 || std::isinf(seconds))
    refuse("--", name, " must be a finite number of seconds above 0, not ", seconds);
  return seconds;
}

int core_count() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

/// Processes take turns on a GPU, so past a few the other cores are better used by threads.
void share_out_cores(const Arguments& arguments, RunOptions& options) {
  constexpr int kMostThreads = 5;
  const int cores =
      static_cast<int>(parse_integer(arguments.text("jobs", cat(core_count())), "--jobs", 1, 4096));
  options.workers = std::min(cores, options.job.effort == Effort::quick ? 8 : 3);
  options.job.threads = std::min(cores / options.workers, kMostThreads);
}

std::vector<std::string> contract_names(const Arguments& arguments, const std::string& option) {
  std::vector<std::string> names;
  for (const std::string& list : arguments.all(option)) {
    for (const std::string& name : split(list, ',')) names.emplace_back(find_contract(name).name);
  }
  return names;
}

void show_progress(size_t done, size_t total, const Job& job) {
  constexpr size_t kWidth = 72;
  const std::string line =
      printable(cat('[', done, '/', total, "] ", job.subject, ' ', job.contract).substr(0, kWidth));
  std::fprintf(stderr, "%s%s", kClearLine, line.c_str());
}

}  // namespace

Options report_options() {
  return {{"format", "FORMAT", "text (default), json or junit"},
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
          {"thorough", nullptr, "more and larger sizes, and element counts past 2^32"},
          {"budget", "SECONDS",
           "cut the plan short, or repeat it on more data, to take about this long"},
          {"shard", "I/N", "run only part I of N, from 1; the parts together are the whole run"},
          {"seed", "S", "choose other trials (default 0)"}};
}

Options geometry_options() {
  return {{"gpu", "NAME", "the GPU that a profile models, such as a100 or h100"},
          {"sm-count", "N", "or its number of SMs"},
          {"threads-per-sm", "N", "and their threads"}};
}

std::optional<GpuGeometry> read_geometry(const Arguments& arguments) {
  const bool has_counts = arguments.has("sm-count") || arguments.has("threads-per-sm");
  if (arguments.has("gpu") && has_counts)
    refuse("give --gpu, or --sm-count and --threads-per-sm, but not both");
  if (arguments.has("gpu")) return named_geometry(arguments.text("gpu"));
  if (!has_counts) return std::nullopt;
  const auto count = [&](const std::string& name) {
    return static_cast<int>(parse_integer(arguments.required(name), cat("--", name), 1, INT32_MAX));
  };
  const GpuGeometry geometry{count("sm-count"), count("threads-per-sm")};
  validate(geometry);
  return geometry;
}

Params read_params(const Arguments& arguments) {
  Params params;
  for (const std::string& field : arguments.all("param")) {
    const auto [name, value] = split_field(field);
    if (!params.emplace(name, parse_param(value, name)).second)
      refuse("parameter ", name, " is given twice; keep one");
  }
  return params;
}

Session::Session(const Arguments& arguments, std::string title, Effort usual_effort)
    : title_(std::move(title)),
      format_(arguments.choice("format", {"text", "json", "junit"})),
      verbose_(arguments.has("verbose")),
      contracts_(contract_names(arguments, "contract")),
      policy_{arguments.has("require-gpu"), contract_names(arguments, "require")} {
  // What is required has to run.
  if (!contracts_.empty())
    std::ranges::copy(policy_.required_contracts, std::back_inserter(contracts_));
  if (arguments.has("known")) policy_.known = read_known_failures(arguments.text("known"));
  if (arguments.has("quick") && arguments.has("thorough"))
    refuse("give --quick or --thorough, but not both");
  if (arguments.has("budget")) options.budget = positive_seconds(arguments, "budget");
  options.job.effort = options.budget ? Effort::standard : usual_effort;
  if (arguments.has("quick")) options.job.effort = Effort::quick;
  if (arguments.has("thorough")) options.job.effort = Effort::thorough;
  options.job.seed = parse_unsigned(arguments.text("seed", "0"), "--seed");
  shard_ = parse_shard(arguments.text("shard", "1/1"));
  if (arguments.has("timeout")) options.timeout = positive_seconds(arguments, "timeout");
  share_out_cores(arguments, options);
  options.store = arguments.text("store");
  if (is_terminal(STDERR_FILENO)) options.progress = show_progress;
  if (arguments.has("report")) html_.emplace(arguments.text("report"));
}

Supervisor& Session::load(LoadSpec spec) {
  if (!options.store.empty()) GoldenStore{options.store};  // Refuses a damaged one.
  if (!spec.is_builtin()) build_library(spec, build_folder_.emplace());
  if (options.budget) *options.budget -= watch_.seconds();
  return supervisor_.emplace(std::move(spec), options);
}

std::vector<std::string> Session::subjects_matching(const std::vector<std::string>& globs) const {
  std::vector<std::string> names;
  for (const SubjectSummary& subject : supervisor_->subjects()) names.push_back(subject.name);
  return select_names(names, globs);
}

std::vector<Job> Session::jobs_for(const std::vector<std::string>& subjects) const {
  std::vector<Job> jobs;
  for (const SubjectSummary& subject : supervisor_->subjects()) {
    if (std::ranges::count(subjects, subject.name) == 0) continue;
    std::ranges::copy_if(subject.jobs, std::back_inserter(jobs), [&](const Job& job) {
      return contracts_.empty() || std::ranges::count(contracts_, job.contract) > 0;
    });
  }
  return jobs_of_shard(std::move(jobs), shard_);
}

int Session::finish(std::vector<Result> results) {
  if (options.progress) std::fputs(kClearLine, stderr);
  const std::vector<SubjectSummary> subjects =
      supervisor_ ? supervisor_->subjects() : std::vector<SubjectSummary>{};
  apply_policy(policy_, subjects, results);
  std::vector<std::string> conditions = {cat(options.job.effort, " effort")};
  if (options.budget) conditions.emplace_back("on a time budget");
  if (options.job.seed != 0) conditions.push_back(cat("seed ", options.job.seed));
  if (shard_.count > 1) conditions.push_back(cat("shard ", shard_.number, '/', shard_.count));
  if (supervisor_ && !supervisor_->gpu().empty()) conditions.push_back(supervisor_->gpu());
  Report report{title_, join(conditions), std::move(results), {}, watch_.seconds()};
  for (const SubjectSummary& subject : subjects) {
    if (!subject.remark.empty()) report.remarks[subject.name] = subject.remark;
  }

  const bool colour = is_terminal(STDOUT_FILENO) && std::getenv("NO_COLOR") == nullptr;
  if (format_ == "text") print(render_text(report, {colour, verbose_}));
  if (format_ == "json") print(render_json(report));
  if (format_ == "junit") print(render_junit(report));
  if (html_) {
    html_->write(render_html(report));
    html_->commit();
  }
  return report.exit_code();
}

int Session::finish_unloaded(const std::string& file, const Unavailable& reason) {
  std::vector<Result> results = unloaded_results(file, reason);
  std::erase_if(results, [&](const Result& result) {
    return !contracts_.empty() && std::ranges::count(contracts_, result.job.contract) == 0;
  });
  return finish(std::move(results));
}

}  // namespace rngcheck::cli
