#include "contracts/audit.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "contracts/laws/registry.hpp"
#include "contracts/run/globs.hpp"
#include "contracts/run/in_process.hpp"
#include "contracts/run/policy.hpp"
#include "contracts/run/shard.hpp"
#include "contracts/run/supervisor.hpp"
#include "contracts/subjects/compiler.hpp"
#include "contracts/support/stopwatch.hpp"
#include "contracts/trace/rules.hpp"
#include "impl/base/names.hpp"

namespace rngcheck::contracts {
namespace {

constexpr int kMostCores = 4096;
constexpr int kMostThreads = 16;
/// In the trials of all workers together, which keeps an audit under 2 GB.
constexpr int64_t kMostElementsInAll = 27'000'000;

void validate_seconds(double seconds, const std::string& option) {
  if (!std::isfinite(seconds) || seconds <= 0)
    refuse(option, " must be a finite number of seconds above 0, not ", seconds);
}

void validate_options(const AuditRequest& request) {
  const AuditOptions& options = request.options;
  const Spelling& spelling = request.spelling;
  parse_format(options.format);
  if (options.budget) validate_seconds(*options.budget, spelling.of("budget"));
  if (!request.make_subject) validate_seconds(options.timeout, spelling.of("timeout"));
  if (request.make_subject && !options.compiler_flags.empty())
    refuse(spelling.of("compiler_flags"), " is for a source file");
  if (!options.device.empty() && (request.make_subject || request.name.empty()))
    refuse(spelling.of("device"), " is for a kernel's file");
  if (options.jobs < 1 || options.jobs > kMostCores)
    refuse(spelling.of("jobs"), " must be from 1 to ", kMostCores, ", not ", options.jobs);
  if (options.update && options.store.empty())
    refuse(spelling.of("update"), " needs ", spelling.of("store"));
  if (options.force && !options.update)
    refuse(spelling.of("force"), " is for ", spelling.of("update"));
  declare_law(options.expect);
  if (!options.params.empty() && options.like.empty() && !request.name.empty())
    refuse(spelling.of("params"), " is for the profile of ", spelling.of("like"),
           "; give that too");
}

LoadSpec spec_of(const AuditRequest& request) {
  const AuditOptions& options = request.options;
  return {
      .file = request.name,
      .compiler_flags = options.compiler_flags,
      .expect = options.expect,
      .like = options.like,
      .setting = request.only ? request.only->setting : parse_setting(options.params, options.gpu),
      .device = options.device.empty() ? std::nullopt : std::optional(parse_device(options.device)),
      .spelling = request.spelling,
      .launch_as = options.like.empty() && !request.name.empty()
                       ? parse_setting({}, options.gpu).geometry
                       : std::nullopt};
}

std::vector<std::string> names_in(const Inventory& inventory) {
  std::vector<std::string> names(inventory.subjects.size());
  std::ranges::transform(inventory.subjects, names.begin(), &SubjectSummary::name);
  return names;
}

class Audit {
 public:
  explicit Audit(const AuditRequest& request)
      : request_(request),
        options_(request.options),
        contracts_(contract_names(options_.contracts)),
        policy_(policy_of(options_, request.spelling)),
        shard_(options_.shard.empty() ? Shard{}
                                      : parse_shard(options_.shard, request.spelling.of("shard"))),
        spec_(spec_of(request)) {
    validate_options(request);
  }

  Report run() {
    Report report{.title = request_.title.empty() ? cat("audit ", request_.name) : request_.title};
    const std::vector<Result> traced = trace_one_call();
    Inventory inventory;
    try {
      const bool has_store = !options_.update || update_first(report);
      const std::unique_ptr<Executor> executor = load(has_store ? options_.store : "");
      inventory = executor->inventory();
      const Selection selection = select(inventory);
      std::vector<std::string> names = names_in(inventory);
      for (const Result& result : selection.settled) names.push_back(result.job.subject);
      for (KnownFailure& known : policy_.known) known.choose_among(names, request_.test);
      report.results =
          run_jobs(*executor, selection.jobs, job_options(*executor), request_.progress,
                   [&](const Job& job) { return is_listed(policy_, job); });
      std::ranges::copy(selection.settled, std::back_inserter(report.results));
      if (!selection.subjects.empty())
        add_traced(traced, selection.subjects.back(), report.results);
    } catch (const Unavailable& reason) {
      report.results = unloaded_results(request_.name, reason);
      std::erase_if(report.results, [&](const Result& result) { return !wants(result.job); });
    }
    apply_policy(policy_, inventory.subjects, report.results);
    for (Result& result : report.results) {
      const auto subject =
          std::ranges::find(inventory.subjects, result.job.subject, &SubjectSummary::name);
      if (subject != inventory.subjects.end()) result.remark = subject->remark;
    }
    if (!inventory.subjects.empty()) report.unmatched_known = unmatched_lines(policy_);
    report.conditions = conditions(inventory.gpu);
    report.seconds = watch_.seconds();
    return report;
  }

  UpdateOutcome update(bool writes) {
    const bool is_new = writes && !std::filesystem::exists(options_.store);
    const std::unique_ptr<Executor> executor = load(is_new ? "" : options_.store);
    const std::vector<std::string> subjects = select(executor->inventory()).subjects;
    UpdateOptions how{.writes = writes, .force = options_.force, .spelling = request_.spelling};
    // Several kernels may share a store, so only a run over all built-in subjects knows them all.
    if (spec_.is_builtin() && options_.subjects.empty()) how.every_subject = subjects;
    return update_store(options_.store, record_subjects(*executor, subjects), how);
  }

 private:
  /// Returns whether there is a store afterwards. One subject that needs an absent GPU stops the
  /// update, but must not keep the others from being audited.
  bool update_first(Report& report) {
    try {
      report.store_changes = update(true).message;
      return true;
    } catch (const Unavailable& reason) {
      report.store_changes = cat(options_.store, " was not updated: ", reason.what(), '\n');
      return std::filesystem::exists(options_.store);
    }
  }

  /// Each holds memory of its own, so past a few the other cores are better used by threads.
  int worker_count() const {
    return std::min(options_.jobs, options_.effort == Effort::quick ? 8 : 3);
  }

  std::unique_ptr<Executor> load(const std::string& store) {
    if (!store.empty() && !std::filesystem::exists(store)) {
      refuse("cannot read the golden store ", store, ": it does not exist; ",
             request_.spelling.of("update"), " with the same ", request_.spelling.of("store"),
             " makes one");
    }
    if (request_.make_subject)
      return std::make_unique<InProcess>(Subjects{request_.make_subject(spec_)}, store);
    if (!store.empty()) GoldenStore{store};  // A damaged one is refused before the compiler runs.
    if (!spec_.is_builtin() && spec_.library.empty()) build_library(spec_, build_folder_.emplace());
    return std::make_unique<Supervisor>(
        spec_, WorkerOptions{request_.program, worker_count(), options_.timeout, store,
                             request_.while_waiting});
  }

  /// What is required has to run.
  bool is_named(const std::string& contract) const {
    return std::ranges::count(contracts_, contract) > 0 ||
           std::ranges::count(policy_.required_contracts, contract) > 0;
  }

  bool wants(const Job& job) const { return contracts_.empty() || is_named(job.contract); }

  Selection select(const Inventory& inventory) const {
    Selection selection{.subjects = select_names(names_in(inventory), options_.subjects)};
    for (const SubjectSummary& subject : inventory.subjects) {
      if (std::ranges::count(selection.subjects, subject.name) == 0) continue;
      std::ranges::copy_if(subject.jobs, std::back_inserter(selection.jobs),
                           [&](const Job& job) { return wants(job); });
    }
    selection.jobs = jobs_of_shard(std::move(selection.jobs), shard_);
    if (request_.narrow) request_.narrow(selection);
    return selection;
  }

  bool wants_traced(const std::string& contract) const {
    return shard_.number == 1 && wants({.contract = contract});
  }

  /// Before the subject is made, as it may run audits of its own.
  std::vector<Result> trace_one_call() {
    const auto is_wanted = [&](const std::string& contract) { return wants_traced(contract); };
    if (!request_.judge_draws || std::ranges::none_of(trace::contract_names(), is_wanted))
      return {};
    const Stopwatch watch;
    std::vector<Result> results = request_.judge_draws(is_wanted(trace::kOps));
    std::erase_if(results, [&](const Result& result) { return !is_wanted(result.job.contract); });
    seconds_tracing_ = watch.seconds();
    return results;
  }

  /// A contract of traces that was asked for by name is at least a skip.
  void add_traced(const std::vector<Result>& traced, const std::string& subject,
                  std::vector<Result>& results) const {
    std::ranges::copy(traced, std::back_inserter(results));
    for (const std::string& name : trace::contract_names()) {
      const auto has_name = [&](const Result& result) { return result.job.contract == name; };
      if (!is_named(name) || !wants_traced(name) || std::ranges::any_of(traced, has_name)) continue;
      results.push_back(
          {.job = {subject, name, Backend::cpu},
           .reason = "it is for a trace, or for a PyTorch callable that draws several times"});
    }
  }

  JobOptions job_options(const Executor& executor) const {
    JobOptions all{
        .effort = options_.effort,
        .seed = options_.seed,
        .alpha = kFalseAlarmRate,
        .is_named = !options_.contracts.empty(),
        .threads = std::min(options_.jobs / executor.lane_count(), kMostThreads),
        .most_elements = std::min(kMostElementsAtOnce, kMostElementsInAll / executor.lane_count()),
        .only = request_.only,
        .spelling = request_.spelling};
    // It starts now, after compiling and loading.
    if (options_.budget) all.seconds = *options_.budget - request_.seconds_spent - seconds_tracing_;
    if (spec_.is_builtin()) all.geometry = spec_.setting.geometry;
    return all;
  }

  std::string conditions(const std::string& gpu) const {
    std::vector<std::string> parts = {cat(options_.effort, " effort")};
    if (options_.budget) parts.emplace_back("on a time budget");
    if (options_.seed != 0) parts.push_back(cat("seed ", options_.seed));
    if (shard_.count > 1) parts.push_back(cat("shard ", shard_.number, '/', shard_.count));
    if (!gpu.empty()) parts.push_back(gpu);
    return join(parts);
  }

  Stopwatch watch_;
  double seconds_tracing_ = 0;
  const AuditRequest& request_;
  const AuditOptions& options_;
  std::vector<std::string> contracts_;
  Policy policy_;
  Shard shard_;
  LoadSpec spec_;
  std::optional<TemporaryFolder> build_folder_;
};

}  // namespace

Report audit(const AuditRequest& request) { return Audit(request).run(); }

UpdateOutcome update_golden(const AuditRequest& request, bool writes) {
  return Audit(request).update(writes);
}

}  // namespace rngcheck::contracts
