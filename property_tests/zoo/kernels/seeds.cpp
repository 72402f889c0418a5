// Faults that show under the seeds that people choose, or that leave few outputs.
#include <algorithm>
#include <cstdint>
#include <ctime>

#include "awkward_kernels.hpp"

using namespace zoo;

namespace {

template <auto Change>
Block reseeded(Call call, uint64_t index) {
  return philox(Change(call->position.seed), 0, call->position.offset + index);
}

uint64_t zero_means_now(uint64_t seed) { return seed != 0 ? seed : std::time(nullptr); }
uint64_t minus_one_means_now(uint64_t seed) {
  return seed != UINT32_MAX ? seed : scramble(std::time(nullptr));
}
uint64_t zero_means_one(uint64_t seed) { return seed != 0 ? seed : 1; }
uint64_t modulo_a_prime(uint64_t seed) { return seed % 1'000'000'007; }
uint64_t forty_of_them(uint64_t seed) { return scramble(seed + 1) % 40; }

// The first word is the first step of a linear engine.
uint64_t first_from_the_seed(Call call, uint64_t i) {
  const uint64_t step = call->position.seed * 6364136223846793005 + 1;
  return call->position.offset + i == 0 ? step << 32 | step >> 32 : splitmix_at(call, i);
}

Block neither_seed_nor_offset(Call /*call*/, uint64_t index) { return philox(0, 0, index); }

uint8_t nothing(uint64_t /*bits*/) { return 0; }

// The grid of a long call is too large, and nobody looks at the error.
int nothing_when_long(Call call) {
  if (call->n <= 2'000'000) return by_index<splitmix_at, zipf>(call);
  std::fill_n(output<int64_t>(call), call->n, 0);
  return 0;
}

// Each call takes the next seed.
Block seed_plus_step(Call call, uint64_t index) {
  return philox(call->position.seed + call->position.offset / 5000, 0, index);
}

constexpr rngcheck_subject kSubjects[] = {
    subject("seed-zero-means-the-clock", kUniform, by_blocks<reseeded<zero_means_now>>, one_per<4>),
    subject("minus-one-means-the-clock", kUniform, by_blocks<reseeded<minus_one_means_now>>,
            one_per<4>),
    subject("seed-zero-means-one", kUniform, by_blocks<reseeded<zero_means_one>>, one_per<4>),
    subject("seed-modulo-a-prime", kUniform, by_blocks<reseeded<modulo_a_prime>>, one_per<4>),
    subject("only-forty-streams", kUniform, by_blocks<reseeded<forty_of_them>>, one_per<4>),
    subject("first-draw-follows-the-seed", kExponential, by_index<first_from_the_seed, exponential>,
            one_per<1>),
    subject("seed-plus-step", kUniform, by_blocks<seed_plus_step>, always<5000>),
    subject("ignores-seed-and-offset", kUniform, by_blocks<neither_seed_nor_offset>, one_per<4>),
    subject("writes-only-zeros", kBytes, by_index<splitmix_at, nothing>, one_per<1>),
    subject("zeros-when-long", kIndices, nothing_when_long, one_per<1>),
};

}  // namespace

RNGCHECK_EXPORT(kSubjects)
