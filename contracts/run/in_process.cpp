#include "contracts/run/in_process.hpp"
#include <cstddef>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "contracts/checks/registry.hpp"
#include "contracts/device/memory.hpp"
#include "contracts/support/recycling.hpp"

namespace rngcheck::contracts {

InProcess::InProcess(Subjects subjects, const std::string& store) : subjects_(std::move(subjects)) {
  if (!store.empty()) store_.emplace(store);
}

InProcess::~InProcess() {
  release_blocks();
  device::release();
}

void InProcess::spread(size_t count, const std::function<void(const Lane&, size_t)>& work) {
  const Lane lane{[this](const Job& job, const JobOptions& options) { return run(job, options); },
                  [this](const std::string& name) { return record(name); }};
  for (size_t index = 0; index < count; ++index) work(lane, index);
}

const Subject& InProcess::subject(const std::string& name) const {
  std::vector<std::string> names;
  for (const auto& each : subjects_) {
    if (name == names.emplace_back(each->info.name)) return *each;
  }
  refuse_unknown("subject", name, names);
}

Result InProcess::run(const Job& job, const JobOptions& options, const Elsewhere& elsewhere) const {
  return run_job(find_contract(job.contract), {subject(job.subject), job.backend}, options,
                 store_ ? &*store_ : nullptr, elsewhere);
}

Recording InProcess::record(const std::string& name) const {
  const Subject& pinned = subject(name);
  if (const auto why = why_unavailable(pinned.info.backends.front())) throw Unavailable(*why);
  return store_ ? contracts::record(pinned, *store_) : contracts::record(pinned, {});
}

}  // namespace rngcheck::contracts
