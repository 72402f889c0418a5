#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <random>
#include <span>
#include <type_traits>

#include "impl/cuda/elements.cuh"
#include "impl/cuda/status.hpp"
#include "impl/cuda/twister.hpp"
#include "impl/shared/strides.hpp"

namespace rngcheck::cuda {
namespace {

constexpr int kThreads = 256;
/// Words in shared memory. A round reads up to 2 * kThreads of them, the engine is up to 227 past
/// those, and the fastest warps may write 227 more while the slowest still read.
constexpr uint32_t kRing = 1024;
/// Kernel parameters may take 32 KB since CUDA 12.1, and 4 KB before.
constexpr int kPoolBatch = CUDART_VERSION >= 12010 ? 12 : 1;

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

/// A block runs one engine at a time. `Rule` makes an Element from kWords words.
template <class Rule, int kCapacity>
__global__ void __launch_bounds__(kThreads)
    twister_kernel(const __grid_constant__ Batch<typename Rule::Word, kCapacity> batch,
                   const Rule rule, typename Rule::Element* out,
                   const __grid_constant__ detail::Strides strides) {
  using Word = typename Rule::Word;
  constexpr uint32_t kState = Standard<Word>::state_size;
  // So many new words depend only on those already there.
  constexpr uint32_t kParallel = kState - Standard<Word>::shift_size;
  constexpr uint32_t kRound = kThreads * Rule::kWords;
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
    for (int64_t done = 0; done < engine.count; done += kThreads, used += kRound) {
      for (; made - used < kRound; made += kParallel) {
        const uint32_t fresh = made + threadIdx.x;
        if (threadIdx.x < kParallel) ring[fresh % kRing] = recur(ring, fresh - kState);
        __syncthreads();
      }
      const uint32_t mine = used + threadIdx.x * Rule::kWords;
      const Word first = temper(ring[mine % kRing]);
      const Word last = temper(ring[(mine + Rule::kWords - 1) % kRing]);
      const int64_t index = done + threadIdx.x;
      if (index < engine.count) out[strides.position(engine.first + index)] = rule(first, last);
    }
  }
}

template <class WordType, class ElementType, int kWordCount = 1>
struct RuleOf {
  using Word = WordType;
  using Element = ElementType;
  static constexpr int kWords = kWordCount;
};

template <class Word>
struct RawWords : RuleOf<Word, Word> {
  __device__ Word operator()(Word word, Word /*last*/) const { return word; }
};

template <class Element>
__device__ Element narrowed(double value) {
  return static_cast<Element>(static_cast<Working<Element>>(value));
}

__device__ float below_one(float unit) { return fminf(unit, 0x1.fffffep-1F); }
__device__ double below_one(double unit) { return fmin(unit, 0x1.fffffffffffffp-1); }

template <class Element>
struct TorchUniform : RuleOf<uint32_t, Element, sizeof(Element) == 8 ? 2 : 1> {
  double low;
  double high;

  __device__ Element operator()(uint32_t first, uint32_t last) const {
    using Real = Working<Element>;
    constexpr int kDigits = sizeof(Element) == 8              ? 53
                            : sizeof(Element) == 4            ? 24
                            : std::is_same_v<Element, __half> ? 11
                                                              : 8;
    constexpr uint64_t kSteps = uint64_t{1} << kDigits;
    const Real unit = static_cast<Real>((uint64_t{first} << 32 | last) & (kSteps - 1)) / kSteps;
    const auto from = static_cast<Real>(narrowed<Element>(low));
    const auto span = static_cast<Element>(static_cast<Real>(narrowed<Element>(high)) - from);
    return static_cast<Element>(fma(unit, static_cast<Real>(span), from));
  }
};

template <class Element>
struct PaddleUniform : RuleOf<uint64_t, Element> {
  Working<Element> low;
  Working<Element> high;

  __device__ Element operator()(uint64_t word, uint64_t /*last*/) const {
    const auto unit = below_one(static_cast<Working<Element>>(word) * 0x1p-64F);
    return static_cast<Element>(unit * (high - low) + low);
  }
};

template <class Element>
struct MxnetUniform : RuleOf<uint32_t, Element, sizeof(Element) == 4 ? 1 : 2> {
  float low;
  float span;

  __device__ Element operator()(uint32_t first, uint32_t last) const {
    if constexpr (sizeof(Element) == 4) {
      return low + span * below_one(__uint2float_rn(first) * 0x1p-32F);
    } else {
      const double unit = below_one(__ull2double_rn(uint64_t{last} << 32 | first) * 0x1p-64);
      return narrowed<Element>(low + span * unit);
    }
  }
};

template <int kCapacity, class Rule>
void launch(std::span<const TwisterShare<typename Rule::Word>> shares, const Rule& rule,
            const Tensor& out, const Execution& execution) {
  const DeviceScope scope(out.device.index);
  Batch<typename Rule::Word, kCapacity> batch{};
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
    twister_kernel<Rule, kCapacity><<<blocks, kThreads, 0, as_stream(execution.stream)>>>(
        batch, rule, static_cast<typename Rule::Element*>(out.data), detail::Strides(out));
    check(cudaGetLastError(), "launching the Mersenne Twister kernel");
  }
}

/// Launches `Uniform` with its two parameters for a float output, and raw words for any other.
template <template <class> class Uniform, int kCapacity, class Word, class Real>
void fill(std::span<const TwisterShare<Word>> shares, Real first, Real second, const Tensor& out,
          const Execution& execution) {
  if (!is_float(out.dtype)) return launch<kCapacity>(shares, RawWords<Word>{}, out, execution);
  visit_float(out.dtype, [&](auto element) {
    launch<kCapacity>(shares, Uniform<decltype(element)>{{}, first, second}, out, execution);
  });
}

}  // namespace

void fill_torch_cpu(const TwisterShare<uint32_t>& share, double low, double high, const Tensor& out,
                    const Execution& execution) {
  fill<TorchUniform, 1, uint32_t>({&share, 1}, low, high, out, execution);
}

void fill_paddle_cpu(const TwisterShare<uint64_t>& share, float low, float high, const Tensor& out,
                     const Execution& execution) {
  fill<PaddleUniform, 1, uint64_t>({&share, 1}, low, high, out, execution);
}

void fill_mxnet_cpu(std::span<const TwisterShare<uint32_t>> shares, float low, float span,
                    const Tensor& out, const Execution& execution) {
  fill<MxnetUniform, kPoolBatch>(shares, low, span, out, execution);
}

}  // namespace rngcheck::cuda
