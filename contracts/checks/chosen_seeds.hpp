// Seeds as people choose them, which a random seed never is.
#pragma once

#include <optional>
#include "contracts/model/contract.hpp"

namespace rngcheck::contracts {

/// No two of 0, 1, 42, -1 and the usual defaults give the same output.
std::optional<Failure> check_chosen_seeds(Context& context, const Trial& trial);

/// Nor do two seeds that are one of the usual moduli apart.
std::optional<Failure> check_moduli(Context& context, const Trial& trial);

/// The first values under the seeds 0, 1, 2 and so on do not follow the seed.
std::optional<Failure> check_first_draws(Context& context, const Trial& trial);

}  // namespace rngcheck::contracts
