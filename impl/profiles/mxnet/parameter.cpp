// Python hands an MXNet operator its parameters as text. MXNet's reader rounds the whole part, the
// fraction and the power of ten to f32 one by one, and so can miss the nearest value.
#include <array>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "impl/profiles/mxnet/mxnet.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::detail {
namespace {

constexpr size_t kFractionDigitsRead = 19;
constexpr int64_t kLargestExponent = 38;

/// The digits of Python's `str(magnitude)`.
std::string python_text(double magnitude) {
  const bool plain = magnitude == 0 || (magnitude >= 1e-4 && magnitude < 1e16);
  std::array<char, 32> text{};
  const auto format = plain ? std::chars_format::fixed : std::chars_format::scientific;
  return {text.data(), std::to_chars(text.begin(), text.end(), magnitude, format).ptr};
}

float read_significand(std::string_view text) {
  const std::vector<std::string> parts = split(text, '.');
  const auto whole = static_cast<float>(std::stoull(parts[0]));
  if (parts.size() == 1) return whole;
  const std::string fraction = parts[1].substr(0, kFractionDigitsRead);
  double denominator = 1;
  for (size_t i = 0; i < fraction.size(); ++i) denominator *= 10;
  return whole + static_cast<float>(static_cast<double>(std::stoull(fraction)) / denominator);
}

float power_of_ten(int64_t exponent) {
  float power = 1;
  for (int64_t i = 0; i < exponent / 8; ++i) power *= 1e8F;
  for (int64_t i = 0; i < exponent % 8; ++i) power *= 10;
  return power;
}

}  // namespace

float mxnet_parameter(double value, std::string_view name) {
  const std::vector<std::string> parts = split(python_text(std::abs(value)), 'e');
  const float significand = read_significand(parts[0]);
  const int64_t exponent = parts.size() == 1 ? 0 : std::stoll(parts[1]);
  const float power = power_of_ten(std::abs(exponent));
  const float magnitude = exponent < 0 ? significand / power : significand * power;
  const bool too_small =
      exponent < -kLargestExponent || (exponent == -kLargestExponent && significand < 1.175494351F);
  if (too_small || !std::isfinite(magnitude)) {
    refuse("MXNet cannot read ", name, " = ", value, "; use 0 or a size from 1.2e-38 to 3.4e38");
  }
  return std::signbit(value) ? -magnitude : magnitude;
}

}  // namespace rngcheck::detail
