// Calls that draw more than they reserve, or that do not move on at all.
#include <algorithm>
#include <bit>
#include <cstdint>
#include "counter_kernels.hpp"
#include "stateful_kernels.hpp"

using namespace zoo;

namespace {

// The last, partial block is not counted.
uint64_t rounded_down(Call call) { return call->n / 4; }

// The tail of an eight-wide loop needs two blocks from five elements on, not from six.
uint64_t tail_off_by_one(Call call) {
  const int64_t tail = call->n % 8;
  return call->n / 8 * 2 + (tail > 5 ? 2 : std::min<int64_t>(tail, 1));
}

// Rounding up to a power of two hides the rounding down, except just over one.
uint64_t padded_after_rounding_down(Call call) {
  return std::bit_ceil<uint64_t>(std::max<int64_t>(call->n / 4, 64));
}

// The path for large calls counts whole tiles only, so a few hundred floats come again.
uint64_t whole_tiles_when_large(Call call) {
  return call->n < 100'000 ? call->n : call->n / 512 * 512;
}

// The generator's seed is taken, and its offset is not.
uint32_t without_offset(Call call, uint64_t i) { return threefry(call->position.seed, i); }

// The engines are loaded into locals and never stored again.
int pool_by_value(Call call) {
  Pool pool = *static_cast<Pool*>(call->state);
  return fill_from(pool, call);
}

constexpr rngcheck_subject kSubjects[] = {
    // The offset is never advanced.
    subject("reserves-zero", kUniform, by_blocks<>, always<0>),
    // Enough for the sizes that it was first tried on.
    subject("reserves-a-constant", kUniform, by_blocks<>, always<4096>),
    subject("reserves-rounded-down", kUniform, by_blocks<>, rounded_down),
    subject("short-at-5-modulo-8", kUniform, by_blocks<>, tail_off_by_one),
    subject("short-just-over-a-power-of-two", kUniform, by_blocks<>, padded_after_rounding_down),
    // Right until the grid is full, at 2,211,840 elements, and threads make a second trip.
    subject("short-past-a-full-grid", kUniform, by_grid<>, always<1>),
    subject("reuses-a-few-hundred-floats", kUniform, by_chunks<>, whole_tiles_when_large),
    // A vector holds eight elements, but a block holds only four words.
    dropout("reserves-by-vector-width", {.reserve = one_per<8>}),
    // A double takes two words.
    subject("f64-reserves-as-f32", kUniformF64, by_grid<four_doubles>, grid_trips<1>),
    // Reserves as if no try were ever rejected.
    subject("sequential-rejection-runs-over", kTruncated, sequential_rejection, words_each<2>),
    // One thread in fifty needs a second block.
    subject("per-thread-rejection-runs-over", kTruncated, per_thread_rejection, always<1>),
    // The reservation is in blocks of four, and the offset in elements.
    subject("sparse-mask-in-wrong-units", kSparseMask, by_index<splitmix_at, sparse_mask>,
            one_per<4>),
    // It draws for each feature, and reserves for each step.
    broadcast("reserves-the-wrong-axis", kBroadcastMask, extent<0>),
    subject("bernoulli-ignores-offset", kMask, by_index<without_offset, mask>, one_per<1>),
    stateful("pool-not-written-back", kUniform, pool_by_value, kState<make_pool<>>),
};

}  // namespace

RNGCHECK_EXPORT(kSubjects)
