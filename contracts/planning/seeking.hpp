#pragma once

#include <optional>
#include <string>

#include "contracts/model/contract.hpp"

namespace rngcheck::contracts {

inline constexpr const char* kNoOffset = "its state has no offset";

/// Why the context's offsets past 2^31 cannot be tried on `target`; nothing if they can. A sound
/// kernel may step its engine up to the offset, and would then be taken for hung.
std::optional<std::string> seek_obstacle(Context& context, Target target);

}  // namespace rngcheck::contracts
