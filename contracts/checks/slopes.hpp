// The part of `backward` that compares autograd with finite differences.
#pragma once

#include <optional>

#include "contracts/model/contract.hpp"

namespace rngcheck::contracts {

std::optional<Failure> check_slopes(Context& context, const Trial& trial);

}  // namespace rngcheck::contracts
