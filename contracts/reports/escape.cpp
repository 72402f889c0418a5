#include "contracts/reports/escape.hpp"

#include <boost/nowide/utf/utf.hpp>
#include <iterator>
#include <string>
#include <string_view>

#include "rngcheck/text.hpp"

namespace rngcheck::contracts {

std::string printable(std::string_view text) {
  namespace utf = boost::nowide::utf;
  constexpr utf::code_point kReplacement = 0xFFFD;
  std::string clean;
  for (const auto* next = text.begin(); next != text.end();) {
    const auto* const start = next;
    utf::code_point point = utf::utf_traits<char>::decode(next, text.end());
    if (point == utf::illegal || point == utf::incomplete) {
      next = start + 1;
      point = kReplacement;
    }
    if (point == '\n' || point == '\t' || point == '\r') point = ' ';
    const bool is_control =
        point < 0x20 || (point >= 0x7F && point < 0xA0) || point == 0xFFFE || point == 0xFFFF;
    utf::utf_traits<char>::encode(is_control ? kReplacement : point, std::back_inserter(clean));
  }
  return clean;
}

std::string markup_text(std::string_view text) {
  std::string escaped;
  for (const char letter : printable(text)) {
    const bool is_special = std::string_view("<>&\"'").find(letter) != std::string_view::npos;
    escaped += is_special ? cat("&#", int{letter}, ';') : cat(letter);
  }
  return escaped;
}

}  // namespace rngcheck::contracts
