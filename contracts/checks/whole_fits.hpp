// The part of `distribution` for laws that judge their calls themselves.
#pragma once

#include <optional>
#include <vector>

#include "contracts/model/contract.hpp"
#include "contracts/planning/trial_planner.hpp"

namespace rngcheck::contracts {

std::vector<Trial> plan_whole_fits(Context& context, TrialPlanner& planner, int output,
                                   Judging judging);
std::optional<Failure> check_whole_fit(Context& context, const Trial& trial,
                                       const Expectation& law);

}  // namespace rngcheck::contracts
