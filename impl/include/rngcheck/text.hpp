#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "rngcheck/error.hpp"

namespace rngcheck {

/// The shortest decimal that reads back as `value`.
std::string to_text(double value);
inline std::string to_text(std::string_view text) { return std::string(text); }
inline std::string to_text(char letter) { return {letter}; }
std::string to_text(std::integral auto value) { return std::to_string(value); }

/// Joins strings, numbers and anything else with a `to_text`.
std::string cat(const auto&... parts) {
  std::string text;
  ((text += to_text(parts)), ...);
  return text;
}

std::string join(const auto& items, std::string_view separator = ", ") {
  std::string text;
  std::string_view before;
  for (const auto& item : items) {
    text += cat(before, item);
    before = separator;
  }
  return text;
}

[[noreturn]] void refuse(const auto&... parts) { throw InvalidArgument(cat(parts...)); }

/// Refuses `name`, suggesting the nearest of `known` and listing them if they are few.
[[noreturn]] void refuse_unknown(std::string_view kind, std::string_view name,
                                 const std::vector<std::string>& known);

/// `value` to a few significant digits, for a message.
std::string rounded(double value, int digits = 3);

/// The text, or its two ends if it has more than `most` bytes, for a message.
std::string shortened(std::string_view text, size_t most = 100);

/// Lower-case digits, zero-padded to `bytes`, without a prefix.
std::string to_hex(uint64_t value, int bytes);

std::vector<std::string> split(std::string_view text, char separator);

// The parsers take the whole text or refuse it, naming `what`. An integer is written as 1000,
// 1_000, 0x3e8, 1e3 or 2**10.
uint64_t parse_unsigned(std::string_view text, std::string_view what);
int64_t parse_integer(std::string_view text, std::string_view what, int64_t least = INT64_MIN,
                      int64_t most = INT64_MAX);
/// Takes "inf" but not NaN.
double parse_real(std::string_view text, std::string_view what);

}  // namespace rngcheck
