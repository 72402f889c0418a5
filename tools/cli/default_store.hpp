#pragma once

#include <string>

namespace rngcheck::cli {

/// The store that comes with this binary.
std::string default_store();

}  // namespace rngcheck::cli
