// Sound kernels whose output is tied to an input, to its own axes, or to seeds by row.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "law_kernels.hpp"

namespace zoo {

inline uint32_t noise_for(Call call, int64_t index, uint32_t /*bits*/) {
  return Stream(call, index).word() >> 48;
}

template <auto Noise = noise_for>
int round_to_bf16(Call call) {
  for (int64_t i = 0; i < call->n; ++i) {
    const auto bits = std::bit_cast<uint32_t>(input<float>(call)[i]);
    output<uint16_t>(call)[i] = (bits + Noise(call, i, bits)) >> 16;
  }
  return 0;
}

inline constexpr rngcheck_operand kExact = {.name = "in", .dtype = RNGCHECK_F32};
inline constexpr rngcheck_operand kRounded = out(RNGCHECK_BF16, "rounding");

constexpr rngcheck_subject rounding(const char* name, rngcheck_kernel fill) {
  rngcheck_subject declared = subject(name, kRounded, fill, one_per<1>);
  declared.inputs = &kExact;
  declared.input_count = 1;
  return declared;
}

inline uint64_t own_row(int64_t row, int64_t /*column*/) { return row; }

/// Rows of exponentials, scaled to add up to 1.
template <auto RowOf = own_row>
int simplex(Call call) {
  for (int64_t row = 0; row < call->shape[0]; ++row) {
    Stream stream(call, RowOf(row, 0));
    const std::span values(output<double>(call) + row * call->shape[1], call->shape[1]);
    double total = 0;
    for (double& value : values) total += value = stream.exponential();
    for (double& value : values) value /= total;
  }
  return 0;
}

template <auto RowOf = own_row>
int replicas(Call call) {
  for (int64_t i = 0; i < call->n; ++i)
    output<double>(call)[i] = Stream(call, RowOf(i / call->shape[1], i % call->shape[1])).unit();
  return 0;
}

inline constexpr std::array<rngcheck_axis, 2> kShortRows = {{{}, {.least = 2, .most = 8}}};
inline constexpr rngcheck_operand kSimplex = {
    .name = "out", .dtype = RNGCHECK_F64, .related_axes = RNGCHECK_AXIS(1)};
inline constexpr rngcheck_operand kReplicas = {
    .name = "out", .dtype = RNGCHECK_F64, .expect = "uniform", .equal_axes = RNGCHECK_AXIS(1)};

constexpr rngcheck_subject in_short_rows(const char* name, const rngcheck_operand& result,
                                         rngcheck_kernel fill) {
  rngcheck_subject declared = in_rows(name, result, fill);
  declared.axes = kShortRows.data();
  return declared;
}

inline rngcheck_position own_position(Call call, int64_t row) { return call->row_positions[row]; }

template <auto PositionOf = own_position>
int by_request(Call call) {
  for (int64_t row = 0; row < call->n; ++row) {
    const rngcheck_position position = PositionOf(call, row);
    output<double>(call)[row] = Stream(position.seed, position.offset).unit();
  }
  return 0;
}

inline constexpr rngcheck_operand kUnits = out(RNGCHECK_F64, "uniform");

constexpr rngcheck_subject per_request(const char* name, rngcheck_kernel fill) {
  return subject(name, kUnits, fill, always<1>, RNGCHECK_PER_ROW);
}

}  // namespace zoo
