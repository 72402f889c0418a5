#include "contracts/run/trace_results.hpp"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "contracts/trace/rules.hpp"
#include "contracts/trace/wording.hpp"

namespace rngcheck::contracts {
namespace {

using namespace trace;

std::set<std::string> blind_spots(const Trace& trace) {
  std::set<std::string> spots;
  for (const Unseen& unseen : trace.unseen) spots.insert(unseen.what);
  for (const Draw& draw : trace.draws) {
    if (trace.site_of(draw).is(Within::rnn) && is_on_gpu(trace, draw) &&
        trace.op_of(draw).name == "random_")
      spots.insert("cuDNN's own generator for an RNN's dropout, beyond its seed");
  }
  return spots;
}

std::vector<Result> folded(const std::vector<Result>& results, const Job& job) {
  std::vector<Result> failures;
  std::set<std::string> passed;
  Result whole{job};
  for (const Result& result : results) {
    if (result.verdict == Verdict::pass) passed.insert(result.job.subject);
    if (result.verdict == Verdict::skip && (result.is_undecided || result.job.contract == "all"))
      whole.coverage.not_covered[cat(result.job.subject, ", as ", result.reason)] = 1;
    if (result.verdict != Verdict::fail || !result.failure) continue;
    Result& failure = failures.emplace_back(result);
    failure.job = job;
    failure.failure = *result.failure;
    failure.failure->seen = cat("its op ", result.job.subject, " breaks `", result.job.contract,
                                "`: ", result.failure->seen);
    failure.failure->code.clear();
  }
  if (!failures.empty()) return failures;
  if (passed.empty()) {
    whole.is_undecided = !results.empty();
    whole.reason = results.empty() ? "it draws no dropout mask" : to_text(whole.coverage);
  } else {
    whole.verdict = Verdict::pass;
    whole.coverage.notes.insert(join(passed));
  }
  return {whole};
}

}  // namespace

Result recording_result(const Trace& trace, const std::string& subject) {
  int64_t draws = 0;
  int64_t jumps = 0;
  std::set<Id> processes;
  Result result{{subject, kRecording, Backend::cpu}};
  for (const Draw& draw : trace.draws) {
    if (draw.purpose == Draw::Purpose::library) continue;
    ++draws;
    jumps += trace.op_of(draw).is_jump() || trace.site_of(draw).is(Within::compiled) ? 1 : 0;
    processes.insert(trace.process_of(draw));
    if (is_on_gpu(trace, draw)) result.job.backend = Backend::cuda;
  }
  std::vector<std::string> parts;
  if (draws > 0) {
    parts.push_back(cat(counted(draws, "draw"), " in ", counted(std::ssize(processes), "process")));
  } else {
    parts.emplace_back(trace.processes.empty() && trace.stopped == 0
                           ? "nothing drew: no Python 3.10 or later started, or it ignored "
                             "PYTHONPATH, as with -I, -E or -S"
                           : "nothing drew");
  }
  if (jumps > 0) {
    parts.push_back(cat(counted(jumps, "draw"),
                        " by compiled code, CUDA graphs or extensions, whose ops are not seen"));
  }
  for (const std::string& spot : blind_spots(trace)) parts.push_back(cat("not seen: ", spot));
  parts.insert(parts.end(), trace.endings.begin(), trace.endings.end());
  result.coverage.values = draws;
  if (trace.stopped > 0) {
    result.reason = cat("the recording stopped early in ", counted(trace.stopped, "file"),
                        " (the job's standard error says why); before that, ", join(parts, "; "));
    result.remedy = "record it again, with room on the disk";
    result.is_undecided = result.withholds_ok = true;
  } else if (draws == 0) {
    result.reason = join(parts, "; ");
  } else {
    result.verdict = Verdict::pass;
    result.coverage.notes.insert(join(parts, "; "));
  }
  return result;
}

std::vector<Result> results_of(const Judgement& judgement, const std::string& subject,
                               Backend backend) {
  std::vector<Result> results;
  results.reserve(judgement.findings.size());
  for (const Finding& finding : judgement.findings) {
    results.push_back({.job = {finding.line, judgement.contract,
                               finding.is_on_gpu ? Backend::cuda : Backend::cpu},
                       .verdict = Verdict::fail,
                       .coverage = {.values = judgement.judged},
                       .failure = Failure{finding.seen, finding.cause},
                       .places = finding.places,
                       .fix = finding.fix});
  }
  if (!results.empty()) return results;
  std::vector<std::string> parts = judgement.notes;
  parts.insert(parts.begin(), judgement.summary);
  Result result{.job = {subject, judgement.contract, backend},
                .coverage = {.values = judgement.judged}};
  if (judgement.judged > 0) {
    result.verdict = Verdict::pass;
    result.coverage.notes.insert(join(parts, "; "));
  } else {
    result.reason = join(parts, "; ");
  }
  return {result};
}

std::vector<Result> results_of_call(const Trace& trace, const std::string& subject,
                                    const std::function<std::vector<Result>()>& audit_ops) {
  const Result recording = recording_result(trace, subject);
  if (recording.coverage.values < 2) return {};
  if (trace.stopped > 0) return {recording};
  std::vector<Result> all = folded(audit_ops(), {subject, kOps, recording.job.backend});
  for (const Judgement& judgement : judge(trace)) {
    // The other rules are about processes, loaders and seeds, which the audit sets itself.
    if (judgement.contract != "reuse" && judgement.contract != "recomputation") continue;
    for (Result& result : results_of(judgement, subject, recording.job.backend)) {
      result.job.subject = subject;
      all.push_back(std::move(result));
    }
  }
  return all;
}

}  // namespace rngcheck::contracts
