// The inner loops of permutations, rounding and categoricals, on the best SIMD target of this
// machine. As in portable_simd.hpp, a count may be rounded up to kCountMultiple.
#pragma once

#include <cstddef>
#include <cstdint>

#include "impl/cpu/portable_simd.hpp"
#include "impl/shared/portable_shuffle.hpp"
#include "impl/shared/portable_tickets.hpp"

namespace rngcheck::cpu {

/// Elements [first, first + count) of a permutation, as i32 or i64.
void shuffle_indices(const detail::Feistel& network, const uint32_t* keys, uint64_t first,
                     size_t count, DType dtype, void* out);

void round_by_words(DType dtype, const float* values, const uint32_t* words, size_t count,
                    uint16_t* halves);

/// Reads exactly `count` values. With a bad one among them, only `top` has a meaning.
detail::GroupSum sum_group(bool logits, const float* values, size_t count);

}  // namespace rngcheck::cpu
