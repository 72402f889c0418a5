// A thread block runs one stream in a ring in shared memory, and makes 256 words in each round.
#include <cstdint>
#include <map>
#include <memory>
#include <optional>

#include "impl/base/curand_constants.hpp"
#include "impl/base/mtgp32_parameters.hpp"
#include "impl/cuda/curand_output.cuh"
#include "impl/cuda/setup.hpp"

namespace rngcheck::cuda {
namespace {

using detail::Mtgp32Parameters;

constexpr int kStreams = detail::kCurandMtgp32Streams;
constexpr int kThreads = detail::kCurandMtgp32Turn;
constexpr int kStateWords = detail::kMtgp32StateWords;
constexpr int kRoundWords = kStreams * kThreads;
/// A round reads only the 351 words of state and writes the 256 after them. The ring holds all of
/// those apart, so one barrier a round is enough.
constexpr int kRoundsPerLap = 4;
constexpr int kRing = kRoundsPerLap * kThreads;

__device__ const auto kDeviceParameters = detail::kMtgp32Parameters;

struct Rounds {
  uint32_t folded_seed;
  /// The states at the start of the first round, or null to seed them.
  const uint32_t* resume_from;
  /// Gets the states at the start of the last round, unless it is null.
  uint32_t* save_to;
  int64_t count;
  /// Where the first round's first word falls in the output: at or before its start.
  int64_t first_index;
};

/// A table of 16 entries, held twice over by a warp's lanes: a look-up is one shuffle.
struct LaneTable {
  uint32_t entry = 0;

  __device__ explicit LaneTable(const uint32_t (&rows)[4]) {
    for (int bit = 0; bit < 4; ++bit) entry ^= rows[bit] * (threadIdx.x >> bit & 1);
  }
  __device__ uint32_t at_low_bits_of(uint32_t word) const {
    return __shfl_sync(0xFFFFFFFF, entry, word % 32);
  }
};

__device__ void seed_ring(uint32_t* ring, const Mtgp32Parameters& set, uint32_t word) {
  const uint32_t hidden = set.recursion[2] ^ set.recursion[3] << 16;
  uint32_t byte = hidden + (hidden >> 16);
  byte += byte >> 8;
  const uint32_t filler = __byte_perm(byte, 0, 0);
  ring[0] = word;
  for (int i = 1; i < kStateWords; ++i) {
    word = ((word ^ word >> 30) * detail::kMtgp32SeedMultiplier + i) ^ (i == 1 ? hidden : filler);
    ring[i] = word;
  }
}

template <class Output>
__device__ __forceinline__ void run_rounds(uint32_t* ring, const Mtgp32Parameters set,
                                           int64_t count, int64_t index, const Output& out) {
  const LaneTable recursion(set.recursion);
  const LaneTable tempering(set.tempering);
  for (; count > 0; count -= kRoundsPerLap, index += kRoundsPerLap * kRoundWords) {
    // A whole lap is unrolled, so that places in the ring are worked out only once.
#pragma unroll
    for (int round = 0; round < kRoundsPerLap; ++round) {
      if (round >= count) break;
      const uint32_t at = round * kThreads + threadIdx.x;
      uint32_t mixed = (ring[at] & detail::kMtgp32Mask) ^ ring[(at + 1) % kRing];
      mixed ^= mixed << set.left_shift ^ ring[(at + set.position) % kRing] >> set.right_shift;
      uint32_t selector = ring[(at + set.position - 1) % kRing];
      selector ^= selector >> 16;
      const uint32_t fresh = mixed ^ recursion.at_low_bits_of(mixed);
      const uint32_t word = fresh ^ tempering.at_low_bits_of(selector ^ selector >> 8);
      ring[(at + kStateWords) % kRing] = fresh;
      if (out.has(index + round * kRoundWords)) out.put(index + round * kRoundWords, word);
      __syncthreads();
    }
  }
}

template <class Output>
__global__ void __launch_bounds__(kThreads)
    curand_mtgp32_streams(Rounds rounds, const __grid_constant__ Output out) {
  __shared__ uint32_t ring[kRing];
  for (int stream = blockIdx.x; stream < kStreams; stream += gridDim.x) {
    const Mtgp32Parameters& set = kDeviceParameters[stream];
    if (rounds.resume_from != nullptr) {
      for (int i = threadIdx.x; i < kStateWords; i += kThreads) {
        ring[i] = rounds.resume_from[stream * kStateWords + i];
      }
    } else if (threadIdx.x == 0) {
      seed_ring(ring, set, rounds.folded_seed + stream + 1);
    }
    __syncthreads();
    run_rounds(ring, set, rounds.count, rounds.first_index + stream * kThreads + threadIdx.x, out);
    const int last_start = (rounds.count - 1) % kRoundsPerLap * kThreads;
    for (int i = threadIdx.x; i < kStateWords && rounds.save_to != nullptr; i += kThreads) {
      rounds.save_to[stream * kStateWords + i] = ring[(last_start + i) % kRing];
    }
    __syncthreads();
  }
}

/// The streams' states on one device, from which a later call goes on: they cannot jump.
struct Checkpoint {
  explicit Checkpoint(int device) : states(nullptr, nullptr) {
    const RelaxedCapture relaxed;
    states = allocate(kStreams * kStateWords * sizeof(uint32_t), device);
    check(cudaEventCreateWithFlags(&written, cudaEventDisableTiming), "cudaEventCreate");
  }
  ~Checkpoint() { cudaEventDestroy(written); }
  Checkpoint(const Checkpoint&) = delete;
  Checkpoint& operator=(const Checkpoint&) = delete;

  Handle states;
  /// Orders calls that are on different CUDA streams.
  cudaEvent_t written = nullptr;
  std::optional<uint64_t> seed;
  uint64_t round = 0;
};

/// Runs up to the round in which the next call would start.
void launch_rounds(uint64_t seed, uint64_t first, const Tensor& out, const Execution& execution,
                   Checkpoint* checkpoint) {
  auto* const states = checkpoint ? static_cast<uint32_t*>(checkpoint->states.get()) : nullptr;
  const bool resumes =
      checkpoint && checkpoint->seed == seed && checkpoint->round <= first / kRoundWords;
  const uint64_t first_round = resumes ? checkpoint->round : 0;
  const uint64_t last_round = (first + out.size()) / kRoundWords;
  const Rounds rounds{static_cast<uint32_t>(seed ^ seed >> 32), resumes ? states : nullptr, states,
                      static_cast<int64_t>(last_round - first_round + 1),
                      static_cast<int64_t>(first_round * kRoundWords - first)};
  const auto launch = [&](auto output) {
    curand_mtgp32_streams<<<grid_for(kStreams, execution), kThreads, 0,
                            as_stream(execution.stream)>>>(rounds, output);
  };
  out.dtype == DType::f64 ? launch_as<double>(out, launch) : launch_as_u32_or_f32(out, launch);
  if (checkpoint) {
    checkpoint->seed = seed;
    checkpoint->round = last_round;
  }
}

}  // namespace

detail::CurandFill make_curand_mtgp32_fill() {
  return [by_device = std::make_shared<std::map<int, Checkpoint>>()](
             uint64_t seed, uint64_t first, const Tensor& out, const Execution& execution) {
    const int device = out.device.index;
    const DeviceScope scope(device);
    const cudaStream_t stream = as_stream(execution.stream);
    // A graph may be replayed at any time, so it starts from the seed and keeps nothing.
    if (is_capturing(stream)) return launch_rounds(seed, first, out, execution, nullptr);
    Checkpoint& checkpoint = by_device->try_emplace(device, device).first->second;
    check(cudaStreamWaitEvent(stream, checkpoint.written), "cudaStreamWaitEvent");
    launch_rounds(seed, first, out, execution, &checkpoint);
    check(cudaEventRecord(checkpoint.written, stream), "cudaEventRecord");
  };
}

}  // namespace rngcheck::cuda
