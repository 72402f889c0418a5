// Sound kernels that the statistics find hard. A fault replaces one of their parts.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <numeric>
#include <utility>

#include "counter_kernels.hpp"

namespace zoo {

// Kernels that take few sizes, and do not declare them.

template <rngcheck_kernel Fill, int64_t Multiple, int64_t Most = INT64_MAX>
int only_sizes(Call call) {
  return call->n % Multiple == 0 && call->n <= Most ? Fill(call) : RNGCHECK_UNSUPPORTED;
}

// Masks with few ones.

inline constexpr rngcheck_operand kRareMask = out(RNGCHECK_U8, "bernoulli:3e-5");
inline constexpr rngcheck_operand kRarestMask = out(RNGCHECK_U8, "bernoulli:1e-7");
inline constexpr rngcheck_operand kBytes = out(RNGCHECK_U8, nullptr);

template <int OneIn>
uint8_t one_in(uint64_t bits) {
  return bits < UINT64_MAX / OneIn ? 1 : 0;
}

// Wide values, and ones with no law.

inline constexpr rngcheck_operand kWords = out(RNGCHECK_U64, "bits");
inline constexpr rngcheck_operand kDoubles = out(RNGCHECK_F64, nullptr);
inline constexpr rngcheck_operand kIndices = out(RNGCHECK_I64, nullptr);

inline uint64_t word(uint64_t bits) { return bits; }
inline double unit_f64(uint64_t bits) { return (static_cast<double>(bits >> 12) + 0.5) * 0x1p-52; }
inline double cauchy(uint64_t bits) { return std::tan(std::numbers::pi * (unit_f64(bits) - 0.5)); }
inline int64_t zipf(uint64_t bits) { return static_cast<int64_t>(1 / unit_f64(bits)); }

template <auto WordAt = splitmix_at>
int shuffle(Call call) {
  auto* const result = output<int64_t>(call);
  std::iota(result, result + call->n, 0);
  for (int64_t i = 1; i < call->n; ++i) std::swap(result[i], result[WordAt(call, i) % (i + 1)]);
  return 0;
}

// Each row of 64 elements has an engine of its own.

template <uint64_t SeedMask = UINT64_MAX>
int by_seeded_rows(Call call) {
  for (int64_t i = 0; i < call->n; ++i)
    output<float>(call)[i] = unit(splitmix(scramble(splitmix_at(call, i / 64) & SeedMask), i % 64));
  return 0;
}

// Two masks from one call.

inline constexpr std::array<rngcheck_operand, 2> kTwoMasks = {
    {{.name = "first", .dtype = RNGCHECK_U8}, {.name = "second", .dtype = RNGCHECK_U8}}};

template <int Stride = 1>
int fill_two_masks(Call call) {
  for (int64_t i = 0; i < call->n; ++i) {
    for (const int which : {0, 1})
      output<uint8_t>(call, which)[i] = mask(splitmix_at(call, 2 * i + Stride * which) >> 32);
  }
  return 0;
}

constexpr rngcheck_subject two_masks(const char* name, rngcheck_kernel fill) {
  rngcheck_subject declared = subject(name, kTwoMasks[0], fill, words_each<2>);
  declared.output_count = 2;
  return declared;
}

// A vocabulary in which one token has nearly all the weight.

inline constexpr std::array<int64_t, 1> kVocabulary = {262'144};
inline constexpr double kTailWeight = 3e-4;
inline constexpr std::array<rngcheck_axis, 2> kRowsAndTokens = {
    {{}, {.choices = kVocabulary.data(), .choice_count = 1}}};
inline constexpr rngcheck_operand kToken = {
    .name = "out", .dtype = RNGCHECK_I32, .axes = RNGCHECK_AXIS(0), .expect = "categorical"};

template <bool HasTail = true>
int sample_vocabulary(Call call) {
  for (int64_t row = 0; row < call->shape[0]; ++row) {
    const uint64_t bits = splitmix_at(call, row);
    const bool is_tail = HasTail && unit_f64(bits) < kTailWeight;
    const uint64_t token = 1 + scramble(bits) % (kVocabulary[0] - 1);
    output<int32_t>(call)[row] = is_tail ? static_cast<int32_t>(token) : 0;
  }
  return 0;
}

constexpr rngcheck_subject vocabulary_sampler(const char* name, rngcheck_kernel fill) {
  rngcheck_subject declared = subject(name, kToken, fill, extent<0>);
  declared.axes = kRowsAndTokens.data();
  declared.axis_count = 2;
  declared.probabilities = [](Call call, double* probabilities) {
    std::fill_n(probabilities, call->n, kTailWeight / (kVocabulary[0] - 1));
    for (int64_t i = 0; i < call->n; i += kVocabulary[0]) probabilities[i] = 1 - kTailWeight;
  };
  return declared;
}

}  // namespace zoo
