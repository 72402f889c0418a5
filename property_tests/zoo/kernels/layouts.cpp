// Two paths that should give each element the same word, and do not.
#include <algorithm>
#include <cstdint>
#include <utility>

#include "counter_kernels.hpp"

using namespace zoo;

namespace {

// The elements before the first aligned one take a block to themselves.
int peels_to_alignment(Call call) {
  const auto address = reinterpret_cast<uintptr_t>(output<float>(call));
  const auto head = static_cast<int64_t>(-address % 16 / sizeof(float));
  if (head > 0) store(call, 0, each<unit>(block_at(call, 0)));
  for (int64_t first = head; first < call->n; first += 4)
    store(call, first, each<unit>(block_at(call, ceil_div(first, 4))));
  return 0;
}

// Each worker has a subsequence, so the number of workers decides who draws what.
Block subsequence_per_worker(Call call, uint64_t index) {
  const uint64_t workers = call->workers != 0 ? call->workers : 8;
  return thread_block(call, index % workers, index / workers);
}

// The backward pass starts where the generator stands after the forward pass.
Block after_the_forward_pass(Call call, uint64_t index) {
  return block_at(call, one_per<4>(call) + index);
}

// The scalar tail starts a new block, where the other path goes on with the last one.
Block tail_on_a_new_block(Call call, uint64_t index) {
  return block_at(call, std::cmp_less(index, call->n / 4) ? index : index + 1);
}

// A port of _mm_set_epi32, which takes its lanes last first.
Block lanes_reversed(Call call, uint64_t index) {
  Block block = block_at(call, index);
  std::ranges::reverse(block.word);
  return block;
}

constexpr rngcheck_subject kSubjects[] = {
    subject("depends-on-alignment", kUniform, peels_to_alignment, one_per<4>,
            RNGCHECK_ANY_ALIGNMENT),
    subject("depends-on-launch-shape", kUniform, by_blocks<subsequence_per_worker>, one_per<4>,
            RNGCHECK_ANY_LAUNCH),
    dropout("backward-draws-afresh", {.backward = dropout_backward<after_the_forward_pass>}),
    dropout("backward-tail-differs", {.backward = dropout_backward<tail_on_a_new_block>}),
    dropout("cpu-twin-differs", {.cpu_twin = dropout_forward<lanes_reversed>}),
};

}  // namespace

RNGCHECK_EXPORT(kSubjects)
