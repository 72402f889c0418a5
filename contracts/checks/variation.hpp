// Output that never changes gives the tests of dependence nothing to work on, so `seeds` looks for
// it on its own.
#pragma once

#include <optional>
#include "contracts/model/contract.hpp"

namespace rngcheck::contracts {

/// The output varies with the seed, and by more than a handful of outcomes. If the experiment has
/// an amount, only that it varies at this size as it does at a smaller one.
std::optional<Failure> check_seed_matters(Context& context, const Trial& trial);

/// The seed that the experiment names leaves the engine moving.
std::optional<Failure> check_not_stuck(Context& context, const Trial& trial);

}  // namespace rngcheck::contracts
