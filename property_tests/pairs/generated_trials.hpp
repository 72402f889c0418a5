#pragma once

#include "contracts/model/contract.hpp"

namespace rngcheck::contracts {

/// Within a RapidCheck property: a trial of this experiment that the contract should hold on, with
/// sizes, states, settings and placements that favour edges.
Trial some_trial(const Contract& contract, Target target, Experiment experiment);

}  // namespace rngcheck::contracts
