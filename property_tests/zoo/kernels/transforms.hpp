// Sound ways from words to values, and the outputs that they make.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "declare.hpp"
#include "examples/philox.h"

namespace zoo {

inline constexpr rngcheck_operand kUniformF64 = out(RNGCHECK_F64, "uniform");
inline constexpr rngcheck_operand kUniformBf16 = out(RNGCHECK_BF16, "uniform");
inline constexpr rngcheck_operand kNormal = out(RNGCHECK_F32, "normal");
inline constexpr rngcheck_operand kTruncated = out(RNGCHECK_F32, "truncated-normal:0:1:-1:1");
inline constexpr rngcheck_operand kExponential = out(RNGCHECK_F32, "exponential");
inline constexpr rngcheck_operand kRandint = out(RNGCHECK_I32, "randint:0:50257");
inline constexpr rngcheck_operand kWideRandint = out(RNGCHECK_I32, "randint:0:100000000");
inline constexpr rngcheck_operand kMask = out(RNGCHECK_U8, "bernoulli:0.33");
inline constexpr rngcheck_operand kSparseMask = out(RNGCHECK_U8, "bernoulli:0.001");

inline constexpr uint32_t kTokens = 50257;
inline constexpr uint32_t kTableRows = 100'000'000;
inline constexpr double kMaskP = 0.33;

/// (0, 1]
inline float positive_unit(uint32_t word) { return (static_cast<float>(word) + 0.5F) * 0x1p-32F; }
inline uint16_t unit_bf16(uint32_t word) { return std::bit_cast<uint32_t>(unit(word)) >> 16; }
inline float exponential(uint32_t word) { return -std::log(positive_unit(word)); }
inline uint8_t mask(uint32_t word) { return word < kMaskP * 0x1p32 ? 1 : 0; }
inline uint8_t sparse_mask(uint32_t word) { return word < 0.001 * 0x1p32 ? 1 : 0; }
inline int32_t token(uint64_t bits) { return static_cast<int32_t>(bits % kTokens); }
inline int32_t table_row(uint64_t bits) { return static_cast<int32_t>(bits % kTableRows); }

inline std::array<float, 2> box_muller(float u, uint32_t angle_word) {
  const float radius = std::sqrt(-2 * std::log(u));
  const float angle = 2 * std::numbers::pi_v<float> * unit(angle_word);
  return {radius * std::cos(angle), radius * std::sin(angle)};
}

/// A value from each word of a block.
template <auto Value>
auto each(const Block& block) {
  return std::array{Value(block.word[0]), Value(block.word[1]), Value(block.word[2]),
                    Value(block.word[3])};
}

template <auto Unit = positive_unit>
std::array<float, 4> normals(const Block& block) {
  const auto first = box_muller(Unit(block.word[0]), block.word[1]);
  const auto second = box_muller(Unit(block.word[2]), block.word[3]);
  return {first[0], first[1], second[0], second[1]};
}

}  // namespace zoo
