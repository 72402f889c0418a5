// Faults that show seldom, at places that move, or only at the few sizes that a kernel takes.
#include <unistd.h>
#include <algorithm>
#include <cmath>
#include <cstdint>

#include "awkward_kernels.hpp"

using namespace zoo;

namespace {

// Once in 20,000 a retry hands out a word that was used a moment ago.
uint64_t sometimes_stale(Call call, uint64_t i) {
  const uint64_t bits = splitmix_at(call, i);
  return splitmix_at(call, bits % 20'000 == 0 ? i - std::min(i, 1 + (bits >> 52)) : i);
}

// The whole call comes from an engine that is seeded with 16 bits.
uint64_t call_from_a_short_seed(Call call, uint64_t i) {
  return splitmix(scramble(splitmix_at(call, 0) % 65'536), i);
}

uint64_t from_32_bits(uint64_t bits) { return scramble(bits >> 32); }

// A uniform of 0 is clamped to the least float, which gives 87.
float clamped_exponential(uint32_t bits) { return -std::log(std::max(unit(bits), 0x1p-126F)); }

uint64_t with_process_id(Call call, uint64_t i) {
  return splitmix_at(call, i) ^ scramble(getpid());
}

uint64_t offset_in_32_bits(Call call, uint64_t i) {
  return splitmix(scramble(call->position.seed), static_cast<uint32_t>(call->position.offset) + i);
}

// The order depends on the seed alone.
uint64_t without_offset(Call call, uint64_t i) {
  return splitmix(scramble(call->position.seed), i);
}

constexpr rngcheck_subject kSubjects[] = {
    subject("rows-from-18-bit-seeds", kUniform, by_seeded_rows<(1 << 18) - 1>, one_per<64>),
    subject("calls-from-16-bit-seeds", kDoubles, by_index<call_from_a_short_seed, cauchy>,
            one_per<1>),
    subject("a-rare-duplicate", kDoubles, by_index<sometimes_stale, cauchy>, one_per<1>),
    subject("words-from-32-bits", kWords, by_index<splitmix_at, from_32_bits>, one_per<1>),
    two_masks("outputs-share-a-mask", fill_two_masks<0>),
    subject("exponential-clamped-far-out", kExponential, by_index<splitmix_at, clamped_exponential>,
            one_per<1>),
    subject("rare-mask-a-third-as-often", kRareMask, by_index<splitmix_at, one_in<100'000>>,
            one_per<1>),
    subject("rare-mask-ignores-offset", kRareMask, by_index<without_offset, one_in<33'333>>,
            one_per<1>),
    subject("rarest-mask-100-times-as-often", kRarestMask, by_index<splitmix_at, one_in<100'000>>,
            one_per<1>),
    vocabulary_sampler("long-tail-never-wins", sample_vocabulary<false>),
    subject("shuffle-ignores-offset", kIndices, shuffle<without_offset>, one_per<1>),
    subject("zipf-reserves-half", kIndices, by_index<splitmix_at, zipf>, one_per<2>),
    subject("tiles-hide-a-process-id", kWords, only_sizes<by_index<with_process_id, word>, 768>,
            one_per<1>),
    subject("short-calls-hide-a-wrap", kWords,
            only_sizes<by_index<offset_in_32_bits, word>, 1, 300>, one_per<1>),
};

}  // namespace

RNGCHECK_EXPORT(kSubjects)
