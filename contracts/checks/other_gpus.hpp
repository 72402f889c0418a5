// The part of `invariance` for a subject that promises the same output on every GPU.
#pragma once

#include <optional>
#include <vector>

#include "contracts/model/contract.hpp"
#include "contracts/planning/trial_planner.hpp"

namespace rngcheck::contracts {

/// Each has the other GPU as its setting.
std::vector<Trial> other_gpu_trials(Context& context, TrialPlanner& planner);
std::optional<Failure> check_other_gpu(Context& context, const Trial& trial);

}  // namespace rngcheck::contracts
