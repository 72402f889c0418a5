// Threads, lanes, seeds or calls that were meant to have streams of their own, and do not.
#include <array>
#include <cstdint>
#include <random>
#include "counter_kernels.hpp"
#include "stateful_kernels.hpp"

using namespace zoo;

namespace {

// threadIdx.x without blockIdx.x.
Block without_block_index(Call call, uint64_t thread, uint64_t trip) {
  return thread_block(call, thread % kThreadsPerBlock, trip);
}

// The engine is set up inside the stride loop, so each trip starts again.
Block without_trip(Call call, uint64_t thread, uint64_t /*trip*/) {
  return thread_block(call, thread, 0);
}

// Thread t + 1 of one seed is thread t of the next.
Block seed_plus_thread(Call call, uint64_t thread, uint64_t trip) {
  return philox(call->position.seed + thread, 0, call->position.offset + trip);
}

// The offset moves the subsequence, onto that of another thread.
Block offset_in_subsequence(Call call, uint64_t thread, uint64_t trip) {
  return philox(call->position.seed, thread + call->position.offset, trip);
}

// The subsequence is taken and never passed on.
Block without_subsequence(Call call, uint64_t index) { return thread_block(call, 0, index); }

// x, y, z, z.
std::array<float, 4> third_lane_twice(const Block& block) {
  return {unit(block.word[0]), unit(block.word[1]), unit(block.word[2]), unit(block.word[2])};
}

// Both of a block's Box-Muller pairs take their radius from its first word.
std::array<float, 4> one_radius_twice(const Block& block) {
  return normals(Block{{block.word[0], block.word[1], block.word[0], block.word[3]}});
}

// A chunk skips ahead by its number, not by its first element.
Pcg skips_by_chunk_number(Call call, uint64_t first) { return pcg_at(call, first / kChunk); }

// Seed, offset and index are added up and hashed.
uint64_t hash_of_sum(Call call, uint64_t i) {
  return splitmix(0, call->position.seed + call->position.offset + i);
}

// The index within a tile stands in for the index.
uint64_t index_within_tile(Call call, uint64_t i) { return splitmix_at(call, i % 65536); }

// Every engine of the pool gets the same seed.
std::mt19937 same_member(uint64_t seed, uint64_t /*member*/) { return pool_member(seed, 0); }

// Engine 1 of one seed is engine 0 of the next.
std::mt19937 seed_plus_member(uint64_t seed, uint64_t member) {
  return pool_member(seed + member, 0);
}

// The hash maps 0 to 0, so seed 0 gives the one state that never changes.
NormalState state_from_hashes(uint64_t seed) {
  const uint64_t z = scramble(seed);
  return {{{z, scramble(z), scramble(3 * z), scramble(5 * z)}}};
}

constexpr rngcheck_subject kSubjects[] = {
    subject("block-index-left-out", kUniform, by_grid<four_floats<without_block_index>>,
            grid_trips<>),
    subject("repeats-past-a-full-grid", kUniform, by_grid<four_floats<without_trip>>, grid_trips<>),
    subject("seed-plus-thread", kUniform, by_grid<four_floats<seed_plus_thread>>, grid_trips<>),
    subject("offset-in-the-wrong-slot", kUniform, by_grid<four_floats<offset_in_subsequence>>,
            grid_trips<>),
    subject("subsequence-ignored", kUniform, by_blocks<without_subsequence>, one_per<4>,
            RNGCHECK_SUBSEQUENCES),
    subject("wrong-lane", kUniform, by_blocks<block_at, third_lane_twice>, one_per<4>),
    subject("normals-share-a-radius", kNormal, by_blocks<block_at, one_radius_twice>, one_per<4>),
    subject("chunks-overlap", kUniform, by_chunks<skips_by_chunk_number>, one_per<1>),
    subject("seed-added-to-offset", kExponential, by_index<hash_of_sum, exponential>, one_per<1>),
    subject("sparse-mask-repeats", kSparseMask, by_index<index_within_tile, sparse_mask>,
            one_per<1>),
    // The mask is broadcast over the steps, though each was meant to have its own.
    broadcast("broadcast-by-mistake", kMask, extent<1>),
    stateful("pool-seeded-alike", kUniform, pool_uniform, kState<make_pool<same_member>>),
    stateful("pool-seed-plus-index", kUniform, pool_uniform, kState<make_pool<seed_plus_member>>),
    stateful("stuck-at-seed-zero", kNormal, cached_normal, kState<state_from_hashes>),
};

}  // namespace

RNGCHECK_EXPORT(kSubjects)
