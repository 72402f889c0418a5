#pragma once

#include <cstddef>
#include <span>
#include <string>

namespace rngcheck::contracts {

/// In lower-case hex.
std::string sha256(std::span<const std::byte> bytes);

}  // namespace rngcheck::contracts
