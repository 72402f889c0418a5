#include "contracts/run/summary.hpp"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <vector>

#include "contracts/checks/registry.hpp"
#include "contracts/run/runner.hpp"
#include "rngcheck/cuda.hpp"

namespace rngcheck::contracts {
namespace {

SubjectSummary summarize(const Subject& subject) {
  const SubjectInfo& info = subject.info;
  SubjectSummary summary{info.name, info.remark, info.shapes, info.flaws};
  for (const Contract& contract : all_contracts()) {
    for (const Backend backend : backends_for(contract, subject))
      summary.jobs.push_back({info.name, contract.name, backend});
  }
  return summary;
}

}  // namespace

Inventory take_inventory(const Subjects& subjects) {
  Inventory inventory;
  std::optional<int> gpu;
  for (const auto& subject : subjects) {
    inventory.subjects.push_back(summarize(*subject));
    if (std::ranges::count(subject->info.backends, Backend::cuda) > 0) gpu = subject->info.gpu;
  }
  if (gpu && cuda::device_count() > 0) {
    inventory.gpu = cuda::device_name(*gpu);
    inventory.is_gpu_exclusive = cuda::is_exclusive(*gpu);
    inventory.samples_on_gpu = std::ranges::any_of(
        subjects, [](const auto& subject) { return subject->info.sampled == Backend::cuda; });
  }
  return inventory;
}

std::vector<Result> unloaded_results(const std::string& file, const Unavailable& reason) {
  std::vector<Result> results;
  for (const Contract& contract : all_contracts()) {
    results.push_back(
        {.job = {std::filesystem::path(file).stem().string(), contract.name, Backend::cuda},
         .reason = reason.what(),
         .needs_gpu = true});
  }
  return results;
}

}  // namespace rngcheck::contracts
