// Good words that become bad values: excluded endpoints and biases.
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>
#include "counter_kernels.hpp"

using namespace zoo;

namespace {

// The top 128 words round up to 2^32 as floats.
float whole_word_unit(uint32_t word) { return static_cast<float>(word) * 0x1p-32F; }

// A float below 1 is rounded to the nearest bf16, which may be 1.
uint16_t nearest_bf16(uint32_t word) {
  return (std::bit_cast<uint32_t>(unit(word)) + 0x8000) >> 16;
}

// The logarithm of a uniform that may be 0.
float log_of_unit(uint32_t word) { return -std::log(unit(word)); }

// The upper bound is taken as inclusive.
int32_t token_or_one_more(uint64_t bits) { return static_cast<int32_t>(bits % (kTokens + 1)); }

// Three tokens are cut from one word, and 21 bits are too few for the remainder to be fair.
int32_t token_from_21_bits(uint64_t bits) { return token(bits >> 43); }

// A scaled float reaches only some of the integers past 2^24.
int32_t table_row_from_a_float(uint32_t word) {
  return static_cast<int32_t>(unit(word) * kTableRows);
}

// An 8-bit threshold makes p 0.328, not 0.33.
uint8_t mask_from_a_byte(uint32_t word) {
  return (word >> 24) < static_cast<uint32_t>(kMaskP * 256) ? 1 : 0;
}

// One lane of an unrolled loop has a mistyped constant: 1.4442 for the root of 2.
std::array<float, 4> one_lane_too_wide(const Block& block) {
  std::array<float, 4> values = normals(block);
  values[3] *= 1.4442F / std::numbers::sqrt2_v<float>;
  return values;
}

// Eight bits for the radius leave nothing past 3.6 sigma.
float coarse_unit(uint32_t word) { return (static_cast<float>(word >> 24) + 0.5F) / 256; }

constexpr rngcheck_subject kSubjects[] = {
    subject("philox-rounds-to-one", kUniform, by_blocks<block_at, each<whole_word_unit>>,
            one_per<4>),
    subject("pcg-rounds-to-one", kUniform, by_chunks<pcg_at, whole_word_unit>, one_per<1>),
    subject("bf16-rounds-to-one", kUniformBf16, by_blocks<block_at, each<nearest_bf16>>,
            one_per<4>),
    // Box-Muller's radius comes from a uniform that may be 0.
    subject("normal-takes-log-of-zero", kNormal, by_blocks<block_at, normals<unit>>, one_per<4>),
    subject("exponential-takes-log-of-zero", kExponential, by_index<splitmix_at, log_of_unit>,
            one_per<1>),
    subject("randint-includes-high", kRandint, by_index<splitmix_at, token_or_one_more>,
            one_per<1>),
    subject("modulo-bias", kRandint, by_index<splitmix_at, token_from_21_bits>, one_per<1>),
    subject("randint-through-a-float", kWideRandint, by_index<splitmix_at, table_row_from_a_float>,
            one_per<1>),
    subject("p-off-by-0.002", kMask, by_index<threefry_at, mask_from_a_byte>, one_per<1>),
    subject("one-lane-2-percent-wide", kNormal, by_blocks<block_at, one_lane_too_wide>, one_per<4>),
    subject("normal-without-tails", kNormal, by_blocks<block_at, normals<coarse_unit>>, one_per<4>),
};

}  // namespace

RNGCHECK_EXPORT(kSubjects)
