#include "impl/reference/sfu.hpp"

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "impl/reference/sfu_tables.hpp"

namespace rngcheck::reference {
namespace {

constexpr int kFractionBits = 23;
constexpr uint32_t kFractionMask = (1U << kFractionBits) - 1;
constexpr int kExponentBias = 127;
constexpr int kSquarerBits = 17;

/// About `x^2 / 2^19`: the squarer drops the low columns of each partial product.
uint32_t short_square(uint32_t x) {
  uint32_t sum = 0;
  for (int bit = 0; bit < kSquarerBits; ++bit) sum += (x >> bit & 1) * (x >> (18 - bit));
  return sum / 2;
}

/// The top bits of `fraction` choose a piece, and the rest are its argument.
template <std::size_t kPieces>
int64_t interpolate(const std::array<SfuPiece, kPieces>& table, uint32_t fraction) {
  constexpr int kArgumentBits = kFractionBits - std::countr_zero(kPieces);
  const SfuPiece& piece = table[fraction >> kArgumentBits];
  const uint32_t x = fraction % (1U << kArgumentBits);
  return piece.constant + int64_t{piece.linear} * x +
         int64_t{piece.quadratic} * short_square(x << (kSquarerBits - kArgumentBits));
}

/// Rounds toward zero.
float truncated(double value) {
  constexpr uint64_t kDropped = (uint64_t{1} << (52 - kFractionBits)) - 1;
  return static_cast<float>(std::bit_cast<double>(std::bit_cast<uint64_t>(value) & ~kDropped));
}

double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(1023 + exponent) << 52);
}

int exponent_of(float x) {
  return static_cast<int>(std::bit_cast<uint32_t>(x) >> kFractionBits) - kExponentBias;
}

uint32_t fraction_of(float x) { return std::bit_cast<uint32_t>(x) & kFractionMask; }

/// In units of 2^-25 turns, so that a quadrant is a 23-bit fraction.
uint32_t phase_of(float angle) {
  constexpr double kTurnsPerRadian = 0x1.45f306p-3;
  return static_cast<uint32_t>(truncated(angle * kTurnsPerRadian) * 0x1p25F);
}

float sine_of_phase(uint32_t phase) {
  const uint32_t quadrant = phase >> kFractionBits;
  const uint32_t fraction = (quadrant % 2 == 0 ? phase : ~phase) & kFractionMask;
  const float size = truncated(static_cast<double>(interpolate(kSfuSine, fraction)) * 0x1p-37);
  return quadrant % 4 < 2 ? size : -size;
}

}  // namespace

float sfu_sin(float angle) { return sine_of_phase(phase_of(angle)); }

float sfu_cos(float angle) { return sine_of_phase(phase_of(angle) + (1U << kFractionBits)); }

float sfu_log2(float x) {
  if (x == 1) return 0;
  const int64_t sum =
      exponent_of(x) * (int64_t{1} << 36) + interpolate(kSfuLog2, fraction_of(x)) / 4;
  // The unit negates by complementing, which leaves the size one short.
  return truncated(static_cast<double>(sum < 0 ? sum + 1 : sum) * 0x1p-36);
}

float sfu_sqrt(float x) {
  if (x == 0) return x;
  const int exponent = exponent_of(x);
  const int64_t sum = interpolate(exponent % 2 == 0 ? kSfuLowRoot : kSfuHighRoot, fraction_of(x));
  return truncated(static_cast<double>(sum) * power_of_two((exponent >> 1) - 40));
}

double sfu_reciprocal(double x) {
  const auto high_word = [](double value) {
    return std::bit_cast<double>(std::bit_cast<uint64_t>(value) >> 32 << 32);
  };
  const auto narrow = static_cast<float>(high_word(x));
  const int64_t sum = interpolate(kSfuReciprocal, fraction_of(narrow));
  return high_word(static_cast<double>(sum) * power_of_two(-exponent_of(narrow) - 39));
}

}  // namespace rngcheck::reference
