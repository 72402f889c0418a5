#pragma once

#include <filesystem>

#include "contracts/trace/trace.hpp"

namespace rngcheck::contracts::trace {

/// Refuses a truncated, foreign or newer one, with its file and line.
Trace read_trace(const std::filesystem::path& folder);

}  // namespace rngcheck::contracts::trace
