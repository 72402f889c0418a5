#include "rngcheck/dtype.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "impl/base/names.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck {
namespace {

struct Format {
  const char* name;
  int bytes;
  bool is_signed;
  /// Stored bits of the significand; 0 for an integer.
  int fraction_bits = 0;
  /// If not, the top exponent holds numbers too, and only its last code is NaN.
  bool has_infinity = true;

  int bias() const { return (1 << (8 * bytes - fraction_bits - 2)) - 1; }
  uint64_t sign_bit() const { return uint64_t{1} << (8 * bytes - 1); }
  /// The first code that is no finite number.
  uint64_t overflow() const {
    return has_infinity ? static_cast<uint64_t>(2 * bias() + 1) << fraction_bits : sign_bit() - 1;
  }
  /// The exponent that sets the spacing at `magnitude`, which stops shrinking at the subnormals.
  int exponent_at(double magnitude) const { return std::max(std::ilogb(magnitude), 1 - bias()); }
};

// In the order of DType.
constexpr std::array<Format, 14> kFormats = {{{"u8", 1, false},
                                              {"u16", 2, false},
                                              {"u32", 4, false},
                                              {"u64", 8, false},
                                              {"i8", 1, true},
                                              {"i16", 2, true},
                                              {"i32", 4, true},
                                              {"i64", 8, true},
                                              {"f16", 2, true, 10},
                                              {"bf16", 2, true, 7},
                                              {"f32", 4, true, 23},
                                              {"f64", 8, true, 52},
                                              {"f8e4m3", 1, true, 3, false},
                                              {"f8e5m2", 1, true, 2}}};

const Format& format_of(DType dtype) { return kFormats.at(static_cast<size_t>(dtype)); }

int64_t sign_extended(const Format& format, uint64_t bits) {
  const int unused = 64 - 8 * format.bytes;
  return static_cast<int64_t>(bits << unused) >> unused;
}

/// An f64 without its sign, to the nearest value of a narrower format. Integer arithmetic is
/// several times as fast here as ilogb, ldexp and rint.
uint64_t rounded_magnitude(const Format& format, uint64_t wide) {
  constexpr int kFractionBits = 52;
  constexpr int kBias = 1023;
  constexpr uint64_t kLeadingOne = uint64_t{1} << kFractionBits;
  const int field = static_cast<int>(wide >> kFractionBits) - kBias + format.bias();
  const int dropped = kFractionBits - format.fraction_bits + std::max(1 - field, 0);
  if (dropped > kFractionBits + 1) return 0;
  const uint64_t significand = kLeadingOne + wide % kLeadingOne;
  const uint64_t to_even = (uint64_t{1} << (dropped - 1)) - 1 + (significand >> dropped) % 2;
  // A significand that rounds up to the next power of two carries into the exponent field.
  const uint64_t base = static_cast<uint64_t>(std::max(field - 1, 0)) << format.fraction_bits;
  return std::min(base + ((significand + to_even) >> dropped), format.overflow());
}

double half_value(uint64_t bits) {
  const auto magnitude = static_cast<uint32_t>(bits & 0x7fff);
  double value = std::bit_cast<float>(magnitude << 13 | 0x7f800000);
  if (magnitude < 0x400) {
    value = magnitude * 0x1p-24;
  } else if (magnitude < 0x7c00) {
    value = std::bit_cast<float>((magnitude << 13) + ((127 - 15) << 23));
  }
  return (bits & 0x8000) != 0 ? -value : value;
}

double byte_value(const Format& format, uint64_t bits) {
  const uint64_t code = bits % format.sign_bit();
  const int field = static_cast<int>(code >> format.fraction_bits);
  const uint64_t one = uint64_t{1} << format.fraction_bits;
  double value = std::ldexp(static_cast<double>(code % one + (field > 0 ? one : 0)),
                            std::max(field, 1) - format.bias() - format.fraction_bits);
  if (code >= format.overflow())
    value = format.has_infinity && code == format.overflow() ? INFINITY : NAN;
  return (bits & format.sign_bit()) != 0 ? -value : value;
}

}  // namespace

std::string to_text(DType dtype) { return format_of(dtype).name; }

DType parse_dtype(std::string_view name) {
  std::vector<std::string> names;
  for (const Format& format : kFormats) {
    if (name == format.name) return static_cast<DType>(names.size());
    names.emplace_back(format.name);
  }
  // As a framework prints it: torch.float32.
  const size_t dot = name.rfind('.');
  if (dot != std::string_view::npos && dot > 0) name.remove_prefix(dot + 1);
  return static_cast<DType>(detail::index_of_name("dtype", name, names));
}

int size_of(DType dtype) { return format_of(dtype).bytes; }

bool is_float(DType dtype) { return format_of(dtype).fraction_bits > 0; }

double value_of(DType dtype, uint64_t bits) {
  switch (dtype) {
    case DType::f16:
      return half_value(bits);
    case DType::bf16:
      return std::bit_cast<float>(static_cast<uint32_t>(bits << 16));
    case DType::f32:
      return std::bit_cast<float>(static_cast<uint32_t>(bits));
    case DType::f64:
      return std::bit_cast<double>(bits);
    case DType::f8e4m3:
    case DType::f8e5m2:
      return byte_value(format_of(dtype), bits);
    default:
      const Format& format = format_of(dtype);
      return format.is_signed ? static_cast<double>(sign_extended(format, bits))
                              : static_cast<double>(bits);
  }
}

uint64_t bits_of(DType dtype, double value) {
  const Format& format = format_of(dtype);
  if (!is_float(dtype)) {
    const uint64_t wide = value < 0 ? static_cast<uint64_t>(static_cast<int64_t>(value))
                                    : static_cast<uint64_t>(value);
    return wide & (2 * format.sign_bit() - 1);
  }
  if (std::isnan(value)) return format.sign_bit() - 1;
  if (dtype == DType::f64) return std::bit_cast<uint64_t>(value);
  // A cast is quicker, but would flush a subnormal if the caller's mode says so.
  if (dtype == DType::f32 && std::abs(value) >= 0x1p-126 && std::abs(value) < 0x1p127) {
    return std::bit_cast<uint32_t>(static_cast<float>(value));
  }
  const uint64_t sign = std::signbit(value) ? format.sign_bit() : 0;
  return sign | rounded_magnitude(format, std::bit_cast<uint64_t>(std::abs(value)));
}

double spacing_at(DType dtype, double value) {
  if (!is_float(dtype) || !std::isfinite(value)) return 0;
  const Format& format = format_of(dtype);
  return std::ldexp(1.0, format.exponent_at(std::abs(value)) - format.fraction_bits);
}

std::string element_text(DType dtype, uint64_t bits) {
  const Format& format = format_of(dtype);
  if (!is_float(dtype)) {
    return format.is_signed ? to_text(sign_extended(format, bits)) : to_text(bits);
  }
  const double value = value_of(dtype, bits);
  if (dtype == DType::f64) return to_text(value);
  std::array<char, 32> digits{};
  return {digits.data(),
          std::to_chars(digits.begin(), digits.end(), static_cast<float>(value)).ptr};
}

}  // namespace rngcheck
