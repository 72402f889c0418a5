#include "rngcheck/params.hpp"

#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>
#include <system_error>
#include <variant>

#include "impl/base/counts.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck {
namespace {

const Param& lookup(const Params& params, std::string_view name) {
  const auto found = params.find(name);
  if (found == params.end()) refuse("parameter ", name, " is missing");
  return found->second;
}

}  // namespace

Param parse_param(std::string_view text, std::string_view name) {
  int64_t integer = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), integer);
  if (error == std::errc{} && end == text.end() && text != "-0") return integer;
  double real = 0;
  const bool is_number = std::from_chars(text.begin(), text.end(), real).ptr == text.end();
  if (!is_number && std::isalpha(static_cast<unsigned char>(text.front())) != 0) {
    return std::string(text);
  }
  if (const auto count = detail::read_signed_count(text); count && !is_number) return *count;
  return parse_real(text, cat("parameter ", name));
}

std::string param_text(const Param& value) {
  return std::visit([](const auto& held) { return to_text(held); }, value);
}

double real_param(const Params& params, std::string_view name) {
  const Param& value = lookup(params, name);
  if (const auto* integer = std::get_if<int64_t>(&value)) return static_cast<double>(*integer);
  if (const auto* real = std::get_if<double>(&value); real != nullptr && !std::isnan(*real)) {
    return *real;
  }
  refuse("parameter ", name, " must be a number, not '", param_text(value), "'");
}

int64_t integer_param(const Params& params, std::string_view name) {
  if (const auto* integer = std::get_if<int64_t>(&lookup(params, name))) return *integer;
  const double real = real_param(params, name);
  // -2^63 as a real may be a smaller integer, rounded.
  if (real != std::floor(real) || std::abs(real) >= 0x1p63) {
    refuse("parameter ", name, " must be a whole number from -2^63 to 2^63 - 1, not ", real);
  }
  return static_cast<int64_t>(real);
}

const std::string& word_param(const Params& params, std::string_view name) {
  const Param& value = lookup(params, name);
  if (const auto* word = std::get_if<std::string>(&value)) return *word;
  refuse("parameter ", name, " must be a word, not ", param_text(value));
}

}  // namespace rngcheck
