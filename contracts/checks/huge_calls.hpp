// The part of `width` that makes calls of billions of elements.
#pragma once

#include <optional>
#include <vector>
#include "contracts/planning/trial_planner.hpp"

namespace rngcheck::contracts {

/// Trials whose largest output has just under and just over 2^31 and 2^32 elements.
std::vector<Trial> huge_trials(Context& context, TrialPlanner& planner);

std::optional<Failure> check_huge_call(Context& context, const Trial& trial);

}  // namespace rngcheck::contracts
