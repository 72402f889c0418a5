#include "contracts/run/summary.hpp"

#include <filesystem>

#include "contracts/checks/registry.hpp"

namespace rngcheck::contracts {

SubjectSummary summarize(const Subject& subject) {
  const SubjectInfo& info = subject.info;
  SubjectSummary summary{info.name, info.remark, info.shapes, info.flaws};
  for (const Contract& contract : all_contracts()) {
    for (const Backend backend : backends_for(contract, subject))
      summary.jobs.push_back({info.name, contract.name, backend});
  }
  return summary;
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
