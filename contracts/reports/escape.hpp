// Names and messages come from users' code, so they may hold any bytes.
#pragma once

#include <string>
#include <string_view>

namespace rngcheck::contracts {

/// Valid UTF-8 on one line, without control characters.
std::string printable(std::string_view text);

/// Printable, and mere text in XML or HTML, between tags or quotes.
std::string markup_text(std::string_view text);

}  // namespace rngcheck::contracts
