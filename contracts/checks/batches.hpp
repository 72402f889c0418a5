// The part of `invariance` for a subject whose rows each have a seed and an offset.
#pragma once

#include <optional>
#include <vector>

#include "contracts/model/contract.hpp"
#include "contracts/planning/trial_planner.hpp"

namespace rngcheck::contracts {

std::vector<Trial> batch_trials(Context& context, TrialPlanner& planner);
std::optional<Failure> check_batches(Context& context, const Trial& trial);

}  // namespace rngcheck::contracts
