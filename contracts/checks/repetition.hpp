// Outputs, or parts of them, that come again more often than chance allows.
#pragma once

#include <optional>
#include "contracts/model/contract.hpp"

namespace rngcheck::contracts {

/// Values, runs and rows within one call, at places that may change with the seed.
std::optional<Failure> check_repeats_within(Context& context, const Trial& trial);

/// Whole outputs, and runs of wide values, among hundreds of calls in a row.
std::optional<Failure> check_repeats_among_calls(Context& context, const Trial& trial);

/// Whole outputs under many seeds.
std::optional<Failure> check_variety_of_seeds(Context& context, const Trial& trial);

}  // namespace rngcheck::contracts
