#pragma once

#include <cstdlib>
#include <string_view>

#include "rngcheck/text.hpp"

namespace rngcheck::contracts {

/// They are off unless asked for, because their kernels have yet to run on a GPU.
inline bool wants_gpu_statistics() {
  const char* const given = std::getenv("RNGCHECK_GPU_STATISTICS");
  const std::string_view value = given != nullptr ? given : "";
  if (!value.empty() && value != "0" && value != "1")
    refuse("RNGCHECK_GPU_STATISTICS must be 0 or 1, not '", value, "'");
  return value == "1";
}

}  // namespace rngcheck::contracts
