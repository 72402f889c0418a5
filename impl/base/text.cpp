#include "rngcheck/text.hpp"
#include "impl/base/counts.hpp"
#include "impl/base/names.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

namespace rngcheck {
namespace {

size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t substituted = diagonal + (letter == to[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({substituted, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string to_text(double value) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr};
}

std::string rounded(double value, int digits) {
  std::array<char, 32> text{};
  return {text.data(),
          std::to_chars(text.begin(), text.end(), value, std::chars_format::general, digits).ptr};
}

std::string shortened(std::string_view text, size_t most) {
  if (text.size() <= most) return std::string(text);
  const auto start_of_letter = [&](size_t at) {
    while (at > 0 && (static_cast<unsigned char>(text[at]) & 0xC0) == 0x80) --at;
    return at;
  };
  const size_t tail = text.size() - std::max<size_t>(most / 2, 1);
  return cat(text.substr(0, start_of_letter(most / 2)), "...",
             text.substr(start_of_letter(tail), most));
}

void refuse_unknown(std::string_view kind, std::string_view name,
                    const std::vector<std::string>& known) {
  constexpr size_t kMostListed = 20;
  const std::string shown = shortened(name);
  std::string message = cat("unknown ", kind, " '", shown, "'");
  if (known.empty()) refuse(message, "; there are none");
  const auto nearest = std::ranges::min_element(known, {}, [&](const std::string& candidate) {
    return edit_distance(detail::lower_case(shown), candidate);
  });
  message += cat("; did you mean '", *nearest, "'?");
  if (known.size() > 1 && known.size() <= kMostListed) message += cat(" Choices: ", join(known));
  refuse(message);
}

std::string to_hex(uint64_t value, int bytes) {
  std::string digits(2 * bytes, '0');
  for (auto digit = digits.rbegin(); digit != digits.rend(); ++digit, value >>= 4) {
    *digit = "0123456789abcdef"[value & 15];
  }
  return digits;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = text.find(separator);
    parts.emplace_back(text.substr(0, end));
  }
  return parts;
}

uint64_t parse_unsigned(std::string_view text, std::string_view what) {
  if (const auto value = detail::read_count(text)) return *value;
  refuse(what,
         " must be a whole number from 0 to 2^64 - 1, such as 1000, 0x3e8, 1e3 or 2**10, not '",
         shortened(text), "'");
}

int64_t parse_integer(std::string_view text, std::string_view what, int64_t least, int64_t most) {
  const auto value = detail::read_signed_count(text);
  if (value && *value >= least && *value <= most) return *value;
  refuse(what, " must be a whole number from ", least, " to ", most, ", not '", shortened(text),
         "'");
}

double parse_real(std::string_view text, std::string_view what) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error == std::errc{} && end == text.end() && !std::isnan(value)) return value;
  if (const auto count = detail::read_signed_count(text)) return static_cast<double>(*count);
  refuse(what, " must be a number that f64 can hold, such as 0.25 or 1e-3, not '", shortened(text),
         "'");
}

}  // namespace rngcheck
