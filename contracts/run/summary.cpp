#include "contracts/run/summary.hpp"

#include <algorithm>
#include <filesystem>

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
  bool wants_gpu = false;
  for (const auto& subject : subjects) {
    inventory.subjects.push_back(summarize(*subject));
    wants_gpu |= std::ranges::count(subject->info.backends, Backend::cuda) > 0;
  }
  if (wants_gpu && cuda::device_count() > 0) inventory.gpu = cuda::device_name(0);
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
