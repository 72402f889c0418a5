// Mersenne Twisters on a GPU. A thread block runs one engine in rounds. In each, every thread takes
// the engine's next few words, and a Step makes elements of them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <random>
#include <span>
#include <type_traits>

#include "impl/cuda/elements.cuh"
#include "impl/cuda/status.hpp"
#include "impl/cuda/tensor_view.cuh"
#include "impl/cuda/twister.hpp"

namespace rngcheck::cuda::twister {

inline constexpr int kThreads = 256;
/// Words in shared memory. A round reads up to 4 * kThreads of them, the engine is up to 227 past
/// those, and the fastest warps may write 227 more while the slowest still read.
inline constexpr uint32_t kRing = 2048;

/// The source of the engine's constants.
template <class Word>
using Standard = std::conditional_t<sizeof(Word) == 4, std::mt19937, std::mt19937_64>;

template <class Word, int kCapacity>
struct Batch {
  struct Engine {
    Word words[Standard<Word>::state_size];
    int used;
    int64_t first;
    int64_t count;
  };

  Engine engines[kCapacity];
  int size;
};

/// The next word of the recurrence, whose oldest term is at `oldest`.
template <class Word>
__device__ Word recur(const Word* ring, uint32_t oldest) {
  using S = Standard<Word>;
  constexpr Word kHigh = ~Word{0} << S::mask_bits;
  const Word second = ring[(oldest + 1) % kRing];
  const Word y = second ^ ((ring[oldest % kRing] ^ second) & kHigh);
  const Word shifted = ring[(oldest + uint32_t{S::shift_size}) % kRing] ^ (y >> 1);
  return (y & 1) != 0 ? shifted ^ Word{S::xor_mask} : shifted;
}

template <class Word>
__device__ Word temper(Word y) {
  using S = Standard<Word>;
  y ^= (y >> S::tempering_u) & Word{S::tempering_d};
  y ^= (y << S::tempering_s) & Word{S::tempering_b};
  y ^= (y << S::tempering_t) & Word{S::tempering_c};
  return y ^ (y >> S::tempering_l);
}

/// What a thread takes in a round.
template <class WordType, int kCount>
struct Takes {
  using Word = WordType;
  static constexpr int kWords = kCount;
};

/// The elements that an engine has yet to make.
struct Round {
  int64_t first;
  int64_t left;

  __device__ bool has(int64_t ahead) const { return ahead < left && first + ahead >= 0; }
};

/// All threads call `step(words, round)`, which returns how many elements the round made.
template <class Step, int kCapacity>
__global__ void __launch_bounds__(kThreads)
    run_engines(const __grid_constant__ Batch<typename Step::Word, kCapacity> batch,
                const __grid_constant__ Step step) {
  using Word = typename Step::Word;
  constexpr uint32_t kState = Standard<Word>::state_size;
  // So many new words depend only on those already there.
  constexpr uint32_t kParallel = kState - Standard<Word>::shift_size;
  constexpr uint32_t kRound = kThreads * Step::kWords;
  static_assert(kParallel <= kThreads && std::max(kState, kRound + kParallel) + kParallel <= kRing);
  __shared__ Word ring[kRing];

  for (int slot = blockIdx.x; slot < batch.size; slot += gridDim.x) {
    const auto& engine = batch.engines[slot];
    __syncthreads();
    for (uint32_t i = threadIdx.x; i < kState; i += kThreads) ring[i] = engine.words[i];
    __syncthreads();
    // Both count words modulo 2^32, which kRing divides.
    uint32_t made = kState;
    uint32_t used = engine.used;
    for (int64_t done = 0; done < engine.count; used += kRound) {
      for (; made - used < kRound; made += kParallel) {
        const uint32_t fresh = made + threadIdx.x;
        if (threadIdx.x < kParallel) ring[fresh % kRing] = recur(ring, fresh - kState);
        __syncthreads();
      }
      Word words[Step::kWords];
      for (int i = 0; i < Step::kWords; ++i)
        words[i] = temper(ring[(used + threadIdx.x * Step::kWords + i) % kRing]);
      done += step(words, Round{engine.first + done, engine.count - done});
    }
  }
}

template <int kCapacity, class Step>
void launch(std::span<const TwisterShare<typename Step::Word>> shares, const Step& step,
            Device device, const Execution& execution) {
  const DeviceScope scope(device.index);
  Batch<typename Step::Word, kCapacity> batch{};
  for (; !shares.empty(); shares = shares.subspan(batch.size)) {
    batch.size = static_cast<int>(std::min<size_t>(shares.size(), kCapacity));
    for (int slot = 0; slot < batch.size; ++slot) {
      auto& engine = batch.engines[slot];
      std::copy_n(shares[slot].words, std::size(engine.words), engine.words);
      engine.used = shares[slot].used;
      engine.first = shares[slot].first;
      engine.count = shares[slot].count;
    }
    const int blocks = execution.workers > 0 ? std::min(execution.workers, batch.size) : batch.size;
    run_engines<Step, kCapacity><<<blocks, kThreads, 0, as_stream(execution.stream)>>>(batch, step);
    check(cudaGetLastError(), "launching the Mersenne Twister kernel");
  }
}

/// The Step in which each thread makes one element, by `rule(words)`.
template <class Rule, class Element = std::invoke_result_t<Rule, const typename Rule::Word*>>
struct OneEach : Takes<typename Rule::Word, Rule::kWords> {
  Rule rule;
  TensorView<Element> out;

  __device__ int operator()(const typename Rule::Word* words, Round round) const {
    // Past the end too, as a rule may need the words of a neighbour.
    const Element value = rule(words);
    if (round.has(threadIdx.x)) out[round.first + threadIdx.x] = value;
    return kThreads;
  }
};

template <int kCapacity, class Rule>
void fill_by(std::span<const TwisterShare<typename Rule::Word>> shares, const Rule& rule,
             const Tensor& out, const Execution& execution) {
  using Step = OneEach<Rule>;
  launch<kCapacity>(shares, Step{{}, rule, decltype(Step::out)(out)}, out.device, execution);
}

template <class Word>
struct RawWords : Takes<Word, 1> {
  __device__ Word operator()(const Word* word) const { return *word; }
};

/// f16 and bf16 are reached through f32.
template <class Element>
__device__ Element narrowed(double value) {
  return static_cast<Element>(static_cast<Working<Element>>(value));
}

}  // namespace rngcheck::cuda::twister
