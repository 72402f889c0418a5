#include "rngcheck/audit.hpp"

#include <algorithm>
#include <cmath>

#include "contracts/checks/registry.hpp"
#include "contracts/golden/store.hpp"
#include "contracts/reports/report.hpp"
#include "contracts/run/policy.hpp"
#include "contracts/run/summary.hpp"
#include "contracts/run/supervisor.hpp"
#include "contracts/subjects/compiler.hpp"
#include "contracts/subjects/kernel_subject.hpp"
#include "contracts/support/stopwatch.hpp"

namespace rngcheck {
namespace {

using namespace contracts;

std::vector<std::string> checked_names(const std::vector<std::string>& contracts) {
  for (const std::string& name : contracts) find_contract(name);
  return contracts;
}

Effort effort_of(AuditEffort effort) {
  if (effort == AuditEffort::quick) return Effort::quick;
  return effort == AuditEffort::thorough ? Effort::thorough : Effort::standard;
}

template <class Entry>
std::vector<Entry> copy_of(const Entry* first, int32_t count) {
  if (count < 0 || (count > 0 && first == nullptr))
    refuse("the subject has a null array or a negative count: ", count);
  return {first, first + count};
}

KernelDeclaration declaration_of(const rngcheck_subject& c) {
  if (c.name == nullptr || *c.name == '\0') refuse("the subject has no name");
  return {c, c.name, copy_of(c.axes, c.axis_count), copy_of(c.inputs, c.input_count),
          copy_of(c.outputs, c.output_count)};
}

/// What a file and a subject in this process have in common. Refuses bad options at once.
class Audit {
 public:
  Audit(const std::string& name, const AuditOptions& options)
      : spec{.file = name,
             .compiler_flags = options.compiler_flags,
             .expect = options.expect,
             .like = options.like},
        job_options{.effort = effort_of(options.effort)},
        contracts_(checked_names(options.contracts)),
        policy_{options.require_gpu, checked_names(options.require)} {
    if (!options.known.empty()) policy_.known = read_known_failures(options.known);
    if (!options.store.empty()) store.emplace(options.store);
  }

  LoadSpec spec;
  JobOptions job_options;
  std::optional<GoldenStore> store;

  bool wants(const std::string& contract) const {
    return contracts_.empty() || std::ranges::count(contracts_, contract) > 0 ||
           std::ranges::count(policy_.required_contracts, contract) > 0;
  }

  std::vector<Job> jobs_of(const std::vector<SubjectSummary>& subjects) const {
    std::vector<Job> jobs;
    for (const SubjectSummary& subject : subjects) {
      std::ranges::copy_if(subject.jobs, std::back_inserter(jobs),
                           [&](const Job& job) { return wants(job.contract); });
    }
    return jobs;
  }

  AuditReport finish(const std::vector<SubjectSummary>& subjects,
                     std::vector<Result> results) const {
    apply_policy(policy_, subjects, results);
    const Report report{.title = cat("audit ", spec.file),
                        .conditions = cat(job_options.effort, " effort"),
                        .results = std::move(results),
                        .seconds = watch_.seconds()};
    using enum AuditReport::Outcome;
    const auto otherwise = report.exit_code() == 0 ? held : nothing_ran;
    return {report.count(Verdict::fail) > 0 ? broken : otherwise, render_text(report, {})};
  }

  AuditReport finish_unloaded(const Unavailable& reason) const {
    std::vector<Result> results = unloaded_results(spec.file, reason);
    std::erase_if(results, [&](const Result& result) { return !wants(result.job.contract); });
    return finish({}, std::move(results));
  }

 private:
  Stopwatch watch_;
  std::vector<std::string> contracts_;
  Policy policy_;
};

}  // namespace

AuditReport detail::audit_file(const std::filesystem::path& file, const AuditOptions& options,
                               const std::string& program) {
  if (!std::isfinite(options.timeout) || options.timeout <= 0)
    refuse("timeout must be a finite number of seconds above 0, not ", options.timeout);
  Audit audit(file.string(), options);
  const TemporaryFolder folder;
  try {
    build_library(audit.spec, folder);
    Supervisor supervisor(audit.spec, {.job = audit.job_options,
                                       .timeout = options.timeout,
                                       .store = options.store,
                                       .program = program});
    return audit.finish(supervisor.subjects(),
                        supervisor.run(audit.jobs_of(supervisor.subjects())));
  } catch (const Unavailable& reason) {
    return audit.finish_unloaded(reason);
  }
}

AuditReport audit(const rngcheck_subject& subject, const AuditOptions& options) {
  if (!options.compiler_flags.empty()) refuse("compiler_flags are for a source file");
  const KernelDeclaration declared = declaration_of(subject);
  Audit audit(declared.name, options);
  const std::shared_ptr<const Subject> loaded = make_kernel_subject(declared, audit.spec);
  const SubjectSummary summary = summarize(*loaded);
  const std::vector<Job> jobs = audit.jobs_of({summary});
  audit.job_options.alpha = kFalseAlarmRate / static_cast<double>(jobs.size());
  std::vector<Result> results;
  results.reserve(jobs.size());
  for (const Job& job : jobs) {
    results.push_back(run_job(find_contract(job.contract), {*loaded, job.backend},
                              audit.job_options, audit.store ? &*audit.store : nullptr));
  }
  return audit.finish({summary}, std::move(results));
}

}  // namespace rngcheck
