// Faults of stochastic rounding, related and equal axes, and seeds by row.
#include <cstdint>

#include "related_kernels.hpp"

using namespace zoo;

namespace {

uint32_t a_bit_short(Call call, int64_t index, uint32_t bits) {
  return noise_for(call, index, bits) / 2;
}

// Right on average over all inputs, but not at any one fraction.
uint32_t triangular(Call call, int64_t index, uint32_t /*bits*/) {
  const uint64_t word = Stream(call, index).word();
  return (word >> 49) + (word & 0x7FFF);
}

// Centred noise and a half, which moves exact inputs too.
uint32_t too_wide(Call call, int64_t index, uint32_t bits) {
  return 2 * noise_for(call, index, bits) - 0x8000;
}

uint32_t none_if_negative(Call call, int64_t index, uint32_t bits) {
  return bits >> 31 != 0 ? 0x8000 : noise_for(call, index, bits);
}

uint32_t one_for_two(Call call, int64_t index, uint32_t bits) {
  return noise_for(call, index / 2, bits);
}

uint64_t row_in_tile(int64_t row, int64_t /*column*/) { return row % 128; }

uint64_t by_rank_too(int64_t row, int64_t column) { return row + (column << 40); }

rngcheck_position plus_the_slot(Call call, int64_t row) {
  rngcheck_position position = own_position(call, row);
  position.offset += row << 40;
  return position;
}

// Right for as long as all requests are at one step.
rngcheck_position first_rows_offset(Call call, int64_t row) {
  return {own_position(call, row).seed, own_position(call, 0).offset, 0};
}

constexpr rngcheck_subject kSubjects[] = {
    rounding("rounding-noise-a-bit-short", round_to_bf16<a_bit_short>),
    rounding("rounding-noise-triangular", round_to_bf16<triangular>),
    rounding("rounding-noise-too-wide", round_to_bf16<too_wide>),
    rounding("rounding-nearest-if-negative", round_to_bf16<none_if_negative>),
    rounding("rounding-pairs-share-noise", round_to_bf16<one_for_two>),
    in_short_rows("simplex-rows-repeat", kSimplex, simplex<row_in_tile>),
    in_short_rows("replicas-differ", kReplicas, replicas<by_rank_too>),
    per_request("request-follows-its-slot", by_request<plus_the_slot>),
    per_request("request-takes-the-first-step", by_request<first_rows_offset>),
};

}  // namespace

RNGCHECK_EXPORT(kSubjects)
