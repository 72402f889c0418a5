// The part of `disjoint` for a subject that several threads may call on one state.
#pragma once

#include <optional>

#include "contracts/model/contract.hpp"

namespace rngcheck::contracts {

std::optional<Failure> check_shared_state(Context& context, const Trial& trial);

}  // namespace rngcheck::contracts
