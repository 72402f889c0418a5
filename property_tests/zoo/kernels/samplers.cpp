// Faults of a categorical sampler, whose rows each have their own probabilities.
#include <cstdint>
#include <functional>
#include "sampler_kernel.hpp"

using namespace zoo;

namespace {

// Four rows share a block, and each takes its first word.
float first_word_of_shared_block(Call call, int64_t row) { return row_draw(call, row / 4); }

// The sum stops one class early.
float total_without_last(Weights weights) { return total_of(weights.first(weights.size() - 1)); }

constexpr rngcheck_subject kSubjects[] = {
    sampler("sampler-rows-share-a-draw", sample<first_word_of_shared_block>),
    // One draw for each call was right while a batch had one row.
    sampler("sampler-reserves-one-draw", sample<>, always<1>),
    // With >= for >, a draw of exactly 0 stops at a class that has no weight.
    sampler("sampler-picks-a-banned-class",
            sample<row_draw, total_of, invert<std::greater_equal<>>>),
    sampler("sampler-total-is-short", sample<row_draw, total_without_last>),
};

}  // namespace

RNGCHECK_EXPORT(kSubjects)
