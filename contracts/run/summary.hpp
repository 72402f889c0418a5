// The jobs that subjects give rise to.
#pragma once

#include <string>
#include <vector>

#include "contracts/run/result.hpp"

namespace rngcheck::contracts {

/// What an audit needs to know of a subject, which may be loaded in another process.
struct SubjectSummary {
  std::string name;
  std::string remark;
  Shapes shapes;
  std::vector<Flaw> flaws;
  std::vector<Job> jobs;
};

struct Inventory {
  std::vector<SubjectSummary> subjects;
  /// The GPU that they run on, if one of them needs it and there is one.
  std::string gpu;
  /// Only one process at a time can use it.
  bool is_gpu_exclusive = false;
  /// The statistical contracts of a subject run there.
  bool samples_on_gpu = false;
};

Inventory take_inventory(const Subjects& subjects);

/// A skip for each contract, for a CUDA file that cannot even be compiled or loaded here.
std::vector<Result> unloaded_results(const std::string& file, const Unavailable& reason);

}  // namespace rngcheck::contracts
