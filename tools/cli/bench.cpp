#include <algorithm>
#include <cstdint>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "contracts/support/cores.hpp"
#include "rngcheck/text.hpp"
#include "tools/bench/contenders.hpp"
#include "tools/bench/report.hpp"
#include "tools/cli/verb.hpp"

namespace rngcheck::cli {
namespace {

using namespace bench;

std::vector<int> read_sizes(const Arguments& arguments) {
  if (!arguments.has("sizes")) return {};
  std::set<int> sizes;
  for (const std::string& word : split(arguments.text("sizes"), ',')) {
    sizes.insert(static_cast<int>(parse_integer(word, "an exponent in --sizes", 12, 30)));
  }
  return {sizes.begin(), sizes.end()};
}

/// Reads every option before anything runs, so that bad usage costs no time.
class Benchmark {
 public:
  explicit Benchmark(const Arguments& arguments)
      : as_text_(arguments.choice("format", {"text", "json"}) == "text"),
        samples_(static_cast<int>(
            parse_integer(arguments.text("samples", "11"), "--samples", 1, 1000))) {
    plan(arguments);
    if (arguments.has("json")) json_.emplace(arguments.text("json"));
    if (arguments.has("svg")) svg_.emplace(arguments.text("svg"));
    if (arguments.has("peers")) {
      script_.emplace(arguments.text("python", "python3"), arguments.text("peers"));
    } else if (arguments.has("python")) {
      refuse("--python runs the script that --peers names; give both or neither");
    }
  }

  void run() {
    if (!gpu_jobs_.empty()) {
      report_.gpu = cuda::device_name(0);
      run_all(gpu_jobs_, report_.gpu);
      if (!has_curand()) note("skipped cuRAND: libcurand.so.10 was not found");
    }
    if (!host_jobs_.empty()) {
      run_all(host_jobs_, report_.host);
      if (!has_random123()) note("skipped Random123: its headers were not there at build time");
    }
    for (const Device& device : audited_) {
      if (device.is_cuda()) report_.gpu = cuda::device_name(0);
      report_.audits.push_back(time_harness(device, contracts::core_count()));
      show(table_of(report_.audits.back()));
    }
    if (script_) {
      for (std::string& text : script_->notes()) note(std::move(text));
    }
    finish();
  }

 private:
  void plan(const Arguments& arguments) {
    const std::vector<int> sizes = read_sizes(arguments);
    const std::string backend = arguments.choice("backend", {"all", "cpu", "cuda"});
    std::vector<std::string> globs = arguments.positional;
    const bool is_all = globs.empty();
    const bool is_named = std::erase(globs, kHarness) > 0;
    // An audit has its own sizes, and no peers.
    const bool has_harness = is_named || (is_all && sizes.empty() && !arguments.has("peers"));
    for (const Device device : {Device::cuda(), Device::cpu()}) {
      if (backend == (device.is_cuda() ? "cpu" : "cuda")) continue;
      if (has_harness) audited_.push_back(device);
      if (is_all || !globs.empty())
        (device.is_cuda() ? gpu_jobs_ : host_jobs_) = plan_jobs(globs, device, sizes);
    }
    if (gpu_jobs_.empty() && host_jobs_.empty() && (!globs.empty() || audited_.empty())) {
      refuse("there is nothing to time in ", join(globs),
             ": on the CPU, bench has only the subjects of portable");
    }
    if (backend == "cpu") return;
    const auto why = cuda::why_unavailable();
    if (!why) return;
    if (std::erase(audited_, Device::cuda()) == 0 && gpu_jobs_.empty()) return;
    if (host_jobs_.empty() && audited_.empty()) throw Unavailable(*why);
    note(cat("skipped the GPU part (", *why, ')'));
    gpu_jobs_.clear();
  }

  void run_all(const std::vector<Job>& jobs, std::string_view hardware) {
    show(table_head(hardware));
    for (const Job& job : jobs) {
      try {
        report_.outcomes.push_back(run_job(job, samples_, script_ ? &*script_ : nullptr));
        show(table_rows(report_.outcomes.back()));
      } catch (const Unavailable& reason) {
        note(cat("skipped ", job.subject, " at ", job.size_text(), ": ", reason.what()));
      }
    }
    show("\n");
  }

  void finish() {
    for (const std::string& text : report_.notes) show(text + '\n');
    if (report_.outcomes.empty() && report_.audits.empty())
      throw Unavailable(report_.notes.front());
    if (json_) save(*json_, to_json(report_));
    if (svg_) save(*svg_, to_svg(report_));
    if (!as_text_) print(to_json(report_));
  }

  static void save(contracts::OutputFile& file, std::string_view text) {
    file.write(text);
    file.commit();
  }

  void note(std::string text) { report_.notes.push_back(std::move(text)); }

  void show(std::string_view text) const {
    try {
      if (as_text_) print(text);
    } catch (const contracts::Interrupted&) {
      if (!json_ && !svg_) throw;  // The files are still wanted when the pipe has closed.
    }
  }

  bool as_text_;
  int samples_;
  std::vector<Job> gpu_jobs_;
  std::vector<Job> host_jobs_;
  std::vector<Device> audited_;
  std::optional<contracts::OutputFile> json_;
  std::optional<contracts::OutputFile> svg_;
  std::optional<Script> script_;
  Report report_{.host = host_name()};
};

int run(const Arguments& arguments) {
  Benchmark(arguments).run();
  return 0;
}

}  // namespace

Verb bench_verb() {
  return {
      .name = "bench",
      .usage = "[GLOB...] [OPTIONS]",
      .summary =
          "Time the built-in subjects against their peers and the memory's limit, and an audit.",
      .options = {{"backend", "NAME", "all (default), cpu or cuda"},
                  {"sizes", "E,E...",
                   "2^E elements, E from 12 to 30; by default 28 on the GPU, 16 on one core and 24 "
                   "on several"},
                  {"samples", "N", "how often each contender is timed (default 11)"},
                  {"peers", "SCRIPT", "also time the Python peers of tools/bench/peers.py"},
                  {"python", "PROGRAM", "the interpreter for --peers (default python3)"},
                  {"format", "FORMAT", "text (default) or json"},
                  {"json", "FILE", "also write the results as JSON"},
                  {"svg", "FILE", "draw bandwidth against size"}},
      .examples =
          "  rngcheck bench\n"
          "  rngcheck bench portable:uniform --sizes 16,20,24,28 --svg uniform.svg\n"
          "  rngcheck bench harness\n"
          "  rngcheck bench torch-cuda --peers tools/bench/peers.py\n",
      .run = run,
      .most_positional = SIZE_MAX};
}

}  // namespace rngcheck::cli
