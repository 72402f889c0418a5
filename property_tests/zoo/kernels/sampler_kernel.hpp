// A sound categorical sampler, with a draw for each row of weights. A fault replaces one part.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <numeric>
#include <span>

#include "counter_kernels.hpp"

namespace zoo {

using Weights = std::span<const float>;

inline float row_draw(Call call, int64_t row) { return unit(block_at(call, row).word[0]); }

inline float total_of(Weights weights) {
  return std::accumulate(weights.begin(), weights.end(), 0.0F);
}

template <class IsPast = std::greater<>>
int32_t invert(Weights weights, float point) {
  float running = 0;
  int32_t index = 0;
  while (!IsPast{}(running += weights[index], point)) ++index;
  return index;
}

template <auto Draw = row_draw, auto Total = total_of, auto Invert = invert<>>
int sample(Call call) {
  for (int64_t row = 0; row < call->shape[0]; ++row) {
    const Weights weights(input<float>(call) + row * call->shape[1], call->shape[1]);
    output<int32_t>(call)[row] = Invert(weights, Draw(call, row) * Total(weights));
  }
  return 0;
}

/// Each row has weights of its own, most of them small. Class 0, the padding, has none.
inline void make_weights(Call call) {
  for (int64_t i = 0; i < call->n; ++i) {
    const float u = positive_unit(splitmix(0, i));
    input<float>(call)[i] = i % call->shape[1] == 0 ? 0 : u * u * u;
  }
}

inline constexpr std::array<rngcheck_axis, 2> kRowsAndClasses = {{{}, {.least = 4, .most = 64}}};
inline constexpr rngcheck_operand kWeights = {.name = "weights", .dtype = RNGCHECK_F32};
inline constexpr rngcheck_operand kClasses = {
    .name = "out", .dtype = RNGCHECK_I32, .axes = RNGCHECK_AXIS(0), .expect = "categorical"};

constexpr rngcheck_subject sampler(const char* name, rngcheck_kernel fill,
                                   Reserve reserve = extent<0>) {
  rngcheck_subject declared = subject(name, kClasses, fill, reserve);
  declared.axes = kRowsAndClasses.data();
  declared.axis_count = 2;
  declared.inputs = &kWeights;
  declared.input_count = 1;
  declared.make_inputs = make_weights;
  declared.probabilities = [](Call call, double* probabilities) {
    std::copy_n(input<float>(call), call->n, probabilities);
  };
  return declared;
}

}  // namespace zoo
