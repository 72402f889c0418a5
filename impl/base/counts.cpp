#include "impl/base/counts.hpp"

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

namespace rngcheck::detail {
namespace {

/// Room for 2**64 on the way to 2**64-1.
using Wide = __int128_t;
constexpr Wide kBeyond = Wide{1} << 66;
constexpr size_t kNowhere = std::string_view::npos;

std::optional<uint64_t> read_digits(std::string_view text, int base = 10) {
  if (text.starts_with('_') || text.ends_with('_') || text.find("__") != kNowhere)
    return std::nullopt;
  std::string digits(text);
  std::erase(digits, '_');
  uint64_t value = 0;
  const char* const last = digits.data() + digits.size();
  const auto [end, error] = std::from_chars(digits.data(), last, value, base);
  return error == std::errc{} && end == last ? std::optional(value) : std::nullopt;
}

/// `factor` times `base` to the power of `exponent`, or kBeyond.
Wide scaled(Wide factor, uint64_t base, uint64_t exponent) {
  for (uint64_t i = 0; i < std::min<uint64_t>(exponent, 67); ++i) {
    if (base != 0 && factor > kBeyond / base) return kBeyond;
    factor *= base;
  }
  return factor;
}

/// In integers, since an f64 would round a seed.
std::optional<Wide> read_decimal(std::string_view text) {
  const size_t e = text.find_first_of("eE");
  std::string_view power = e == kNowhere ? "0" : text.substr(e + 1);
  if (power.starts_with('+')) power.remove_prefix(1);
  const std::string_view mantissa = text.substr(0, e);
  const size_t point = mantissa.find('.');
  std::string_view fraction = point == kNowhere ? "" : mantissa.substr(point + 1);
  while (fraction.ends_with('0')) fraction.remove_suffix(1);
  const auto digits = read_digits(std::string(mantissa.substr(0, point)).append(fraction));
  const auto exponent = read_digits(power);
  if (!digits || !exponent || *exponent < fraction.size() || fraction.find('_') != kNowhere)
    return std::nullopt;
  return scaled(*digits, 10, *exponent - fraction.size());
}

std::optional<Wide> read_power(std::string_view text, std::string_view sign) {
  const size_t at = text.find(sign);
  const std::string_view rest = text.substr(at + sign.size());
  const size_t plus = rest.find_first_of("+-");
  const auto left = read_digits(text.substr(0, at));
  const auto exponent = read_digits(rest.substr(0, plus));
  if (!left || !exponent) return std::nullopt;
  // In C and Python, 1<<20-1 is 1<<19, which nobody means.
  if (sign == "<<")
    return plus == kNowhere ? std::optional(scaled(*left, 2, *exponent)) : std::nullopt;
  const Wide power = scaled(1, *left, *exponent);
  if (plus == kNowhere) return power;
  const auto term = read_digits(rest.substr(plus + 1));
  if (!term) return std::nullopt;
  return rest[plus] == '+' ? power + *term : power - *term;
}

std::optional<Wide> read_wide(std::string_view text) {
  if (text.starts_with("0x") || text.starts_with("0X")) return read_digits(text.substr(2), 16);
  for (const std::string_view sign : {"**", "^", "<<"}) {
    if (text.find(sign) != kNowhere) return read_power(text, sign);
  }
  return read_decimal(text);
}

}  // namespace

std::optional<uint64_t> read_count(std::string_view text) {
  const std::optional<Wide> value = read_wide(text);
  if (!value || *value < 0 || *value > UINT64_MAX) return std::nullopt;
  return static_cast<uint64_t>(*value);
}

std::optional<int64_t> read_signed_count(std::string_view text) {
  const bool is_negative = text.starts_with('-');
  if (is_negative) text.remove_prefix(1);
  // The sign of -2**31+1 is the power's alone.
  const size_t plus = text.find_first_of("+-");
  std::string magnitude(text);
  if (is_negative && plus != kNowhere && text.find_first_of("*^") < plus)
    magnitude[plus] = text[plus] == '+' ? '-' : '+';
  const std::optional<Wide> read = read_wide(magnitude);
  if (!read) return std::nullopt;
  const Wide value = is_negative ? -*read : *read;
  if (value < INT64_MIN || value > INT64_MAX) return std::nullopt;
  return static_cast<int64_t>(value);
}

}  // namespace rngcheck::detail
