// The sound controls of the faults that run on the CPU.
#include "awkward_kernels.hpp"
#include "counter_kernels.hpp"
#include "related_kernels.hpp"
#include "sampler_kernel.hpp"
#include "stateful_kernels.hpp"

using namespace zoo;

namespace {

constexpr rngcheck_subject kSubjects[] = {
    subject("philox-uniform", kUniform, by_blocks<>, one_per<4>,
            RNGCHECK_ANY_ALIGNMENT | RNGCHECK_ANY_LAUNCH | RNGCHECK_SUBSEQUENCES),
    subject("philox-uniform-bf16", kUniformBf16, by_blocks<block_at, each<unit_bf16>>, one_per<4>),
    subject("philox-normal", kNormal, by_blocks<block_at, normals<>>, one_per<4>),
    dropout("philox-dropout", {}),
    subject("philox-grid", kUniform, by_grid<>, grid_trips<>),
    subject("philox-grid-f64", kUniformF64, by_grid<four_doubles>, grid_trips<2>),
    subject("philox-rejection", kTruncated, per_thread_rejection, always<kMostTries / 2>),
    sampler("philox-sampler", sample<>),
    subject("threefry-mask", kMask, by_index<threefry_at, mask>, one_per<1>),
    broadcast("threefry-broadcast-mask", kBroadcastMask, extent<1>),
    subject("splitmix-sparse-mask", kSparseMask, by_index<splitmix_at, sparse_mask>, one_per<1>),
    subject("splitmix-exponential", kExponential, by_index<splitmix_at, exponential>, one_per<1>),
    subject("splitmix-randint", kRandint, by_index<splitmix_at, token>, one_per<1>),
    subject("splitmix-wide-randint", kWideRandint, by_index<splitmix_at, table_row>, one_per<1>),
    subject("pcg-uniform", kUniform, by_chunks<>, one_per<1>),
    subject("pcg-rejection", kTruncated, sequential_rejection, words_each<2 * kMostTries>),
    stateful("mt19937-pool", kUniform, pool_uniform, kState<make_pool<>>),
    stateful("xoshiro-normal", kNormal, cached_normal, kState<make_normal_state>),
    subject("splitmix-seeded-rows", kUniform, by_seeded_rows<>, one_per<64>),
    subject("splitmix-cauchy", kDoubles, by_index<splitmix_at, cauchy>, one_per<1>),
    subject("splitmix-zipf", kIndices, by_index<splitmix_at, zipf>, one_per<1>),
    subject("splitmix-words", kWords, by_index<splitmix_at, word>, one_per<1>),
    subject("splitmix-shuffle", kIndices, shuffle<>, one_per<1>),
    subject("splitmix-in-tiles", kWords, only_sizes<by_index<splitmix_at, word>, 768>, one_per<1>),
    subject("splitmix-short-calls", kWords, only_sizes<by_index<splitmix_at, word>, 1, 300>,
            one_per<1>),
    two_masks("splitmix-two-masks", fill_two_masks<>),
    subject("rare-mask", kRareMask, by_index<splitmix_at, one_in<33'333>>, one_per<1>),
    subject("rare-undeclared-mask", kBytes, by_index<splitmix_at, one_in<10'000'000>>, one_per<1>),
    subject("rare-declared-mask", kRarestMask, by_index<splitmix_at, one_in<10'000'000>>,
            one_per<1>),
    vocabulary_sampler("rare-tokens", sample_vocabulary<>),
    subject("law-poisson", kPoisson, by_stream<poisson<>>, one_per<1>),
    subject("law-huge-poisson", kHugePoisson, by_stream<huge_poisson<>>, one_per<1>),
    subject("law-binomial", kBinomial, by_stream<binomial<>>, one_per<1>),
    subject("law-geometric", kGeometric, by_stream<geometric>, one_per<1>),
    subject("law-gamma", kGamma, by_stream<scaled_gamma>, one_per<1>),
    subject("law-beta", kBeta, by_stream<beta>, one_per<1>),
    subject("law-lognormal", kLognormal, by_stream<lognormal>, one_per<1>),
    subject("law-gumbel", kGumbel, by_stream<gumbel>, one_per<1>),
    in_rows("law-permutation", kPermutations, by_rows<permutation<>>),
    in_rows("law-sample", kSubsets, by_rows<subset>),
    racing("law-race", by_rows<race<>>),
    rounding("law-rounding", round_to_bf16<>),
    in_short_rows("law-simplex", kSimplex, simplex<>),
    in_short_rows("law-replicas", kReplicas, replicas<>),
    per_request("law-requests", by_request<>),
};

}  // namespace

RNGCHECK_EXPORT(kSubjects)
