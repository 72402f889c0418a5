#pragma once

#include <array>
#include <cstddef>
#include <string>

#include "rngcheck/audit_options.hpp"

namespace rngcheck {

inline std::string to_text(AuditEffort effort) {
  return std::array{"quick", "standard", "thorough"}.at(static_cast<size_t>(effort));
}

namespace contracts {
using Effort = AuditEffort;
}

}  // namespace rngcheck
