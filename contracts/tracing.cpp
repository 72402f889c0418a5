#include "contracts/tracing.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <iterator>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "contracts/run/messages.hpp"
#include "contracts/run/trace_results.hpp"
#include "contracts/support/files.hpp"
#include "contracts/support/foreground.hpp"
#include "contracts/support/process.hpp"
#include "contracts/support/stopwatch.hpp"
#include "contracts/trace/diff.hpp"
#include "contracts/trace/files.hpp"
#include "contracts/trace/reading.hpp"
#include "contracts/trace/rules.hpp"
#include "contracts/trace/timelines.hpp"
#include "contracts/trace/wording.hpp"

namespace rngcheck::contracts {
namespace {

namespace fs = std::filesystem;
using namespace trace;

constexpr const char* kProgram = "program";
/// The package beside the recorder comes last, so that it hides nothing of the job's.
constexpr const char* kAuditOps =
    "import runpy, sys; sys.path.append(sys.argv.pop(1)); "
    "runpy.run_module('rngcheck._traced_ops', run_name='__main__')";

std::vector<Result> check(const Trace& trace) {
  const std::vector<Judgement> judgements = judge(trace);
  std::vector<Result> results = {recording_result(trace, kProgram)};
  results.front().timelines = draw_timelines(trace, judgements);
  const Backend backend = results.front().job.backend;
  for (const Judgement& judgement : judgements)
    std::ranges::move(results_of(judgement, kProgram, backend), std::back_inserter(results));
  return results;
}

/// Bad options are refused as it is made, before any work.
class Reporter {
 public:
  explicit Reporter(const TraceRequest& request)
      : request_(request), policy_(policy_of(request.options, request.spelling)) {
    parse_format(request.options.format);
  }

  /// The first of the results is a recording's.
  Report report(std::vector<Result> results, const std::string& title, std::string conditions) {
    std::vector<std::string> names;
    for (const Result& result : results) {
      if (std::ranges::count(names, result.job.subject) == 0) names.push_back(result.job.subject);
    }
    if (Result& recording = results.front();
        policy_.require_gpu && recording.job.backend != Backend::cuda) {
      recording.verdict = Verdict::skip;
      recording.needs_gpu = true;
      recording.reason = "nothing drew on a GPU";
    }
    for (KnownFailure& known : policy_.known) known.choose_among(names, "");
    apply_policy(policy_, {}, results);
    std::ranges::stable_sort(results, {}, [&](const Result& result) {
      return std::ranges::find(names, result.job.subject);
    });
    return {.title = request_.title.empty() ? title : request_.title,
            .conditions = std::move(conditions),
            .results = std::move(results),
            .seconds = watch_.seconds(),
            .unmatched_known = unmatched_lines(policy_),
            .lists_each_result = true};
  }

 private:
  Stopwatch watch_;
  const TraceRequest& request_;
  Policy policy_;
};

std::string conditions_of(const Trace& trace) {
  return counted(std::ssize(trace.processes), "Python process");
}

std::vector<std::string> environment_for(const TracedJob& job, const Json& settings) {
  const char* const path = std::getenv("PYTHONPATH");
  const std::string text = settings.dump(-1, ' ', false, Json::error_handler_t::replace);
  if (Json::parse(text) != settings) refuse("the path of the trace's folder must be UTF-8");
  return {cat("RNGCHECK_TRACE=", text), cat("PYTHONPATH=", (job.recorder / "boot").string(),
                                            path != nullptr && *path != 0 ? cat(':', path) : "")};
}

/// In the job's own Python, since they are its PyTorch's.
std::vector<Result> audit_ops(const Trace& trace, const TracedJob& job, const std::string& run,
                              const fs::path& samples, const AuditOptions& options) {
  const auto drawn = std::ranges::find_if(trace.draws, [&](const Draw& draw) {
    return trace.processes[trace.process_of(draw)].run == run &&
           trace.generators[draw.generator].kind.starts_with("torch") &&
           !trace.op_of(draw).is_jump();
  });
  Result skip{{kProgram, kOps, Backend::cpu}};
  if (drawn == trace.draws.end()) {
    skip.reason = "the job runs no random op of PyTorch's";
    return {skip};
  }
  const TemporaryFolder scratch;
  const fs::path answer = scratch.path() / "results.json";
  const std::string& python = trace.processes[trace.process_of(*drawn)].python;
  std::vector<std::string> command = {
      python,  "-c",   kAuditOps, job.recorder.parent_path().parent_path(),
      samples, answer, "--jobs",  cat(options.jobs)};
  if (!options.gpu.empty()) command.insert(command.end(), {"--gpu", options.gpu});
  const Finished finished =
      find_program(python) ? run_program(command, {}) : Finished{false, "it is not there"};
  if (!finished.succeeded) {
    std::vector<std::string> lines = split(finished.output, '\n');
    std::erase(lines, "");
    skip.reason =
        cat(python, " could not audit the ops: ", lines.empty() ? "it crashed" : lines.back());
    skip.remedy = "install rngcheck's Python package beside the job's PyTorch";
    skip.is_undecided = skip.withholds_ok = true;
    return {skip};
  }
  const Json document = Json::parse(read_file(answer));
  std::vector<Result> results;
  for (const Json& packed : document.at("results")) {
    const auto numbers = packed.get<std::vector<uint8_t>>();
    const auto bytes = std::as_bytes(std::span(numbers));
    Result& result = results.emplace_back(decode_result({bytes.begin(), bytes.end()}));
    auto lines = document.at("places").value(result.job.subject, std::vector<std::string>());
    for (std::string& line : lines) {
      if (line.starts_with(trace.folder)) line.erase(0, trace.folder.size());
      if (result.verdict == Verdict::fail) result.places.push_back({"drawn at", line});
    }
    if (!lines.empty()) result.remark = cat("drawn at ", join(lines));
  }
  return results;
}

}  // namespace

Report run_traced(const TracedJob& job, const TraceRequest& request) {
  Reporter reporter(request);
  const std::optional<GpuGeometry> gpu = parse_setting({}, request.options.gpu).geometry;
  constexpr int kBlock = 256;
  if (gpu && gpu->threads_per_sm < kBlock)
    refuse(request.spelling.of("gpu"), " needs ", kBlock, " or more threads for each SM");
  std::optional<TemporaryFolder> unkept;
  std::optional<TemporaryFolder> samples;
  const fs::path folder = fs::absolute(job.folder.empty() ? unkept.emplace().path() : job.folder);
  RunFile run(folder, job.command);
  Json settings = {{"folder", folder.string()}, {"run", run.name()}};
  if (job.audits_ops) settings["samples"] = samples.emplace().path().string();
  if (gpu) settings["gpu"] = {gpu->sm_count, gpu->threads_per_sm};

  std::string ending;
  try {
    ending = run_in_foreground(job.command, environment_for(job, settings));
  } catch (const InvalidArgument&) {
    fs::remove(folder / run.name());
    throw;
  }
  run.seal(ending);
  const Trace trace = fs::exists(folder / run.name()) ? read_trace(folder) : Trace{.stopped = 1};
  std::vector<Result> results = check(trace);
  std::string conditions = conditions_of(trace);
  if (gpu) {
    conditions +=
        results.front().job.backend == Backend::cuda
            ? cat(", random ops launched as on ", request.options.gpu)
            : cat(", ", request.spelling.of("gpu"), " changed nothing as nothing drew on a GPU");
  }
  if (samples) {
    std::ranges::move(audit_ops(trace, job, run.name(), samples->path(), request.options),
                      std::back_inserter(results));
  }
  Report report =
      reporter.report(std::move(results), cat("trace ", join(job.command, " ")), conditions);
  report.failed_command = ending;
  return report;
}

Report check_trace(const fs::path& folder, const TraceRequest& request) {
  Reporter reporter(request);
  const Trace trace = read_trace(folder);
  return reporter.report(check(trace), cat("trace ", folder.string()), conditions_of(trace));
}

Report diff_traces(const fs::path& first, const fs::path& second, bool is_resumed,
                   const TraceRequest& request) {
  Reporter reporter(request);
  const Trace a = read_trace(first);
  const Trace b = read_trace(second);
  Judgement judgement = is_resumed ? judge_resume(a, b) : judge_diff(a, b);
  judgement.contract = is_resumed ? kResume : kDiff;
  std::vector<Result> results = {recording_result(a, "first"), recording_result(b, "second")};
  results[0].remark = first.string();
  results[1].remark = second.string();
  const bool is_partial = a.stopped + b.stopped > 0;
  if (is_partial && (is_resumed || judgement.findings.empty()))
    judgement = {.contract = judgement.contract, .summary = "a recording stopped early"};
  std::ranges::move(results_of(judgement, "both", results[1].job.backend),
                    std::back_inserter(results));
  // That each run was recorded says nothing of their agreement.
  Result& verdict = results.back();
  verdict.is_undecided = verdict.withholds_ok = verdict.verdict == Verdict::skip;
  return reporter.report(std::move(results),
                         cat("trace diff ", first.string(), ' ', second.string()),
                         is_resumed ? "the second is resumed" : "two whole runs");
}

}  // namespace rngcheck::contracts
