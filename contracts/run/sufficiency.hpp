// Whether the trials that held are enough for a pass.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "contracts/model/contract.hpp"

namespace rngcheck::contracts {

enum class Fate { decided, does_not_apply, declined, too_little_data, not_covered, out_of_time };

Fate fate_of(const NotCovered& reason);

struct Attempt {
  Trial trial;
  Fate fate = Fate::out_of_time;
  std::string reason;
  /// A time budget may not leave it out.
  bool is_essential = true;
  /// The subject declined it as it was planned.
  bool was_declined = false;
};

struct Shortfall {
  Fate fate;
  std::string reason;
};

/// Nothing if they are enough.
std::optional<Shortfall> shortfall_of(const Contract& contract, std::span<const Attempt> attempts);

/// How to get a verdict after all; empty if there is no way to tell.
std::string remedy_for(Fate fate, Effort effort, const Spelling& spelling);

}  // namespace rngcheck::contracts
