// Elements that are not written, and writes that go astray.
#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "counter_kernels.hpp"

using namespace zoo;

namespace {

void store_vector(Call call, int64_t vector) {
  const std::array<float, 4> values = each<unit>(block_at(call, vector));
  std::memcpy(output<float>(call) + 4 * vector, values.data(), sizeof(values));
}

// Whole vectors, and no loop for the rest.
int without_tail(Call call) {
  for (int64_t vector = 0; vector < call->n / 4; ++vector) store_vector(call, vector);
  return 0;
}

// The last vector is stored whole.
int without_bounds_check(Call call) {
  for (int64_t vector = 0; vector < ceil_div(call->n, 4); ++vector) store_vector(call, vector);
  return 0;
}

// The grid is capped, and there is no stride loop.
int without_stride_loop(Call call) {
  for (int64_t thread = 0; thread < std::min(ceil_div(call->n, 4), kFullGrid); ++thread)
    store(call, 4 * thread, four_floats(call, thread, 0));
  return 0;
}

// Only the ones are stored, as if the output came zeroed.
int sets_ones_only(Call call) {
  for (int64_t i = 0; i < call->n; ++i) {
    if (sparse_mask(splitmix_at(call, i)) != 0) output<uint8_t>(call)[i] = 1;
  }
  return 0;
}

// It works in place and then copies, which spoils the input.
int drops_in_its_input(Call call) {
  drop<block_at>(call, input<float>(call), input<float>(call));
  std::copy_n(input<float>(call), call->n, output<float>(call));
  return 0;
}

constexpr rngcheck_subject kSubjects[] = {
    subject("tail-unwritten", kUniform, without_tail, one_per<4>),
    subject("vector-store-overruns", kUniform, without_bounds_check, one_per<4>),
    subject("unwritten-past-a-full-grid", kUniform, without_stride_loop, grid_trips<>),
    subject("assumes-a-zeroed-output", kSparseMask, sets_ones_only, one_per<1>),
    dropout("input-overwritten", {.fill = drops_in_its_input}),
};

}  // namespace

RNGCHECK_EXPORT(kSubjects)
