#include "tools/bench/plan.hpp"

#include <hwy/targets.h>
#include <omp.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <fstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "contracts/run/globs.hpp"
#include "contracts/subjects/builtin.hpp"
#include "rngcheck/text.hpp"
#include "tools/bench/contenders.hpp"

namespace rngcheck::bench {
namespace {

using Sizes = std::vector<int64_t>;

constexpr int64_t kGpuSize = 1 << 28;
/// A model of a CPU stream is one Mersenne Twister, and so one block of threads.
constexpr int64_t kSerialSize = 1 << 22;
/// It fits a core's cache, so that memory limits neither us nor the peers.
constexpr int64_t kOneCoreSize = 1 << 16;
constexpr int64_t kThreadsSize = 1 << 24;
/// That of Llama 3.
constexpr int64_t kVocabulary = 128'256;

bool is_op(std::string_view subject, std::string_view op) { return split(subject, ':')[1] == op; }

Sizes gpu_sizes(std::string_view subject) {
  const bool is_serial = subject.find("-cpu") != std::string_view::npos;
  if (!is_op(subject, "permutation")) return {is_serial ? kSerialSize : kGpuSize};
  // One thread makes the swaps of a CPU's permutation.
  if (is_serial) return {kOneCoreSize};
  // Just past a power of two, a shuffle over a power of two throws half of its work away.
  return {1 << 26, (1 << 26) + 1, 100'000'000};
}

/// These come first, and are tried at more sizes and on more threads.
bool is_headline(std::string_view subject) {
  return subject == "portable:uniform:f32" || subject == "portable:normal:f32";
}

/// Of Highway's targets; 0 unless this machine has one.
int64_t targets_past_avx2() {
#if HWY_ARCH_X86
  return hwy::SupportedTargets() & (HWY_AVX2 - 1);
#else
  return 0;
#endif
}

std::vector<Variant> awkward_variants(std::string_view subject) {
  using enum Variant;
  if (subject.starts_with("portable:")) return {misaligned};
  if (subject.starts_with("multiplex") && subject.ends_with("f32")) return {tiny_rows, one_row};
  if (subject == "sequence-erase:i64") return {many_tokens, sparse_tokens, uneven};
  return {};
}

std::vector<std::string> select_subjects(const std::vector<std::string>& globs) {
  std::vector<std::string> names;
  for (const auto& subject : contracts::builtin_subjects()) names.push_back(subject->info.name);
  names = contracts::select_names(names, globs);
  std::ranges::stable_partition(names, is_headline);
  return names;
}

class Planner {
 public:
  Planner(Device device, const std::vector<int>& log2_sizes) : device_(device) {
    for (const int log2_size : log2_sizes) sizes_.push_back(int64_t{1} << log2_size);
  }

  std::vector<Job> jobs;

  void add_for_gpu(const std::string& subject) {
    if (is_op(subject, "categorical")) {
      add_rows(subject, {1, 64, 1024}, Variant::usual, 0);
      return add_rows(subject, {1024}, Variant::logits, 0);
    }
    const Sizes sweep = {1 << 16, 1 << 18, 1 << 20, 1 << 22, 1 << 24, 1 << 26, kGpuSize};
    add(subject, is_headline(subject) ? sweep : gpu_sizes(subject), Variant::usual, 0);
    for (const Variant variant : awkward_variants(subject)) add(subject, {kGpuSize}, variant, 0);
  }

  void add_for_host(const std::string& subject) {
    if (!subject.starts_with("portable:")) return;
    if (is_op(subject, "categorical")) return add_rows(subject, {64}, Variant::usual, 1);
    // A permutation that fits the cache would hide what swaps cost.
    add(subject, {is_op(subject, "permutation") ? kThreadsSize : kOneCoreSize}, Variant::usual, 1);
    if (!is_headline(subject)) return;
    if (targets_past_avx2() != 0) add(subject, {kOneCoreSize}, Variant::avx2, 1);
    const int most = omp_get_max_threads();
    if (most >= 2) add(subject, {kThreadsSize}, Variant::usual, 2);
    if (most > 2) add(subject, {kThreadsSize}, Variant::usual, most);
  }

 private:
  void add(const std::string& subject, const Sizes& usual_sizes, Variant variant, int threads) {
    for (const int64_t n : sizes_.empty() ? usual_sizes : sizes_)
      jobs.push_back({subject, device_, n, variant, threads});
  }

  void add_rows(const std::string& subject, const Sizes& counts, Variant variant, int threads) {
    for (const int64_t rows : counts) {
      for (const int64_t n : sizes_.empty() ? Sizes{rows * kVocabulary} : sizes_)
        jobs.push_back({subject, device_, n, variant, threads, rows});
    }
  }

  Device device_;
  Sizes sizes_;
};

void enter_contenders(const Job& job, Arena& arena) {
  if (job.subject.starts_with("multiplex")) return enter_multiplex(job, arena);
  if (job.subject.starts_with("sequence-erase")) return enter_sequence_erase(job, arena);
  if (job.rows > 0) return enter_categorical(job, arena);
  enter_generator(job, arena);
}

}  // namespace

std::vector<Job> plan_jobs(const std::vector<std::string>& globs, Device device,
                           const std::vector<int>& log2_sizes) {
  Planner planner(device, log2_sizes);
  for (const std::string& subject : select_subjects(globs)) {
    device.is_cuda() ? planner.add_for_gpu(subject) : planner.add_for_host(subject);
  }
  return planner.jobs;
}

Outcome run_job(const Job& job, int samples, Script* script) {
  Arena arena(job);
  enter_contenders(job, arena);
  const bool has_peers = job.device.is_cuda() ? job.variant == Variant::usual : job.threads == 1;
  if (script != nullptr && has_peers) script->enter(job, arena);
  if (job.variant == Variant::avx2) hwy::DisableTargets(targets_past_avx2());
  Outcome outcome{job, arena.bytes, measure(arena.contenders, samples)};
  hwy::DisableTargets(0);
  return outcome;
}

std::string host_name() {
  std::ifstream facts("/proc/cpuinfo");
  std::string line;
  while (std::getline(facts, line) && !line.starts_with("model name")) continue;
  const size_t colon = line.find(": ");
  const int64_t targets = hwy::SupportedTargets();
  return cat(colon == std::string::npos ? "CPU" : line.substr(colon + 2), ", ",
             targets_past_avx2() != 0 ? "AVX-512" : hwy::TargetName(targets & -targets));
}

}  // namespace rngcheck::bench
