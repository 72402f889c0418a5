// Says why two runs part at a draw.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "contracts/trace/finding.hpp"
#include "contracts/trace/trace.hpp"

namespace rngcheck::contracts::trace {

struct Parting {
  /// How many draws of the thread come before it.
  int64_t agreed = 0;
  /// Null for a run that has no more.
  std::array<const Draw*, 2> draws{};
  /// The run whose draw the other lacks, if that is the difference.
  std::optional<size_t> side_with_extra;
};

/// `thread` is empty if only one draws.
Finding describe_parting(const Trace& first, const Trace& second, const Parting& parting,
                         const std::string& thread);

}  // namespace rngcheck::contracts::trace
