// Seeds, offsets and counters that lose their high bits.
#include <cstdint>
#include <random>
#include "counter_kernels.hpp"
#include "stateful_kernels.hpp"

using namespace zoo;

namespace {

// The offset passes through an `unsigned` argument.
Block offset_in_32_bits(Call call, uint64_t index) {
  return philox(call->position.seed, 0, static_cast<uint32_t>(call->position.offset) + index);
}

// Only the path for long calls has that argument.
Block long_calls_offset_in_32_bits(Call call, uint64_t index) {
  return call->n >= 500'000 ? offset_in_32_bits(call, index) : block_at(call, index);
}

// The index is added to the counter's low word, and the carry is lost.
uint32_t carry_lost(Call call, uint64_t i) {
  const uint64_t offset = call->position.offset;
  return threefry(call->position.seed, (offset >> 32 << 32) | static_cast<uint32_t>(offset + i));
}

// The offset is kept in a tensor of floats.
Pcg offset_in_a_float(Call call, uint64_t first) {
  const auto offset = static_cast<float>(call->position.offset);
  return {call->position.seed, static_cast<uint64_t>(offset) + first};
}

// The seed passes through an `unsigned` argument.
Block seed_in_32_bits(Call call, uint64_t index) {
  return philox(static_cast<uint32_t>(call->position.seed), 0, call->position.offset + index);
}

// std::seed_seq keeps 32 bits of each number that it is given.
std::mt19937 seed_as_one_word(uint64_t seed, uint64_t member) {
  std::seed_seq words{seed, member};
  return std::mt19937(words);
}

constexpr rngcheck_subject kSubjects[] = {
    subject("offset-cut-to-32-bits", kUniform, by_blocks<offset_in_32_bits>, one_per<4>),
    subject("long-calls-cut-the-offset", kUniform, by_blocks<long_calls_offset_in_32_bits>,
            one_per<4>),
    subject("counter-loses-its-carry", kMask, by_index<carry_lost, mask>, one_per<1>),
    subject("offset-kept-in-a-float", kUniform, by_chunks<offset_in_a_float>, one_per<1>),
    subject("seed-cut-to-32-bits", kUniform, by_blocks<seed_in_32_bits>, one_per<4>),
    stateful("seed-seq-cuts-the-seed", kUniform, pool_uniform, kState<make_pool<seed_as_one_word>>),
};

}  // namespace

RNGCHECK_EXPORT(kSubjects)
