#pragma once

#include <optional>
#include "contracts/model/contract.hpp"

namespace rngcheck::contracts {

/// Whether the trial's output shares numbers with another of the same call, the one that its
/// experiment names. Two that look related by construction, as a result and its mask are, only get
/// a note.
std::optional<Failure> check_other_output(Context& context, const Trial& trial);

}  // namespace rngcheck::contracts
