// Rounds f32 weights to bf16 up or down at random, so that small updates are not lost:
//   rngcheck audit examples/stochastic_round.cu
//   rngcheck audit examples/stochastic_round.cu -- -DNARROW_NOISE   fails `distribution`
//   rngcheck audit examples/stochastic_round.cu -- -DSHARED_NOISE   fails `independent`
//   rngcheck audit examples/stochastic_round.cu -- -DBY_THREAD      fails `invariance`
#include <rngcheck/subject.h>

#include <algorithm>
#include <cstdint>

#include "philox.h"
#include "rows.cuh"

namespace {

constexpr int kThreads = 256;
// A block of Philox has 16 bits for each.
constexpr int kPerBlock = 8;

__device__ uint32_t noise_of(const Block& block, int element) {
#if defined(NARROW_NOISE)
  return block.word[element / 2] >> (element % 2 * 16) & 0x7FFF;  // The fault: 15 bits.
#elif defined(SHARED_NOISE)
  return block.word[element / 2] & 0xFFFF;  // The fault: the high half is never taken.
#else
  return block.word[element / 2] >> (element % 2 * 16) & 0xFFFF;
#endif
}

// The noise carries into the kept bits as often as the dropped ones are large.
__device__ uint16_t rounded(float value, uint32_t noise) {
  if (isnan(value)) return 0x7FC0;
  return (__float_as_uint(value) + noise) >> 16;
}

__global__ void round_kernel(const float* in, uint16_t* out, int64_t n, PositionArgument position) {
  const rngcheck_position from = position.read();
  const int64_t threads = int64_t{gridDim.x} * kThreads;
  for (int64_t group = blockIdx.x * int64_t{kThreads} + threadIdx.x; group * kPerBlock < n;
       group += threads) {
#ifdef BY_THREAD
    // The fault: which numbers an element gets depends on the size of the grid.
    const Block block = philox(from.seed, group % threads, from.offset + group / threads);
#else
    const Block block = philox(from.seed, 0, from.offset + group);
#endif
    for (int element = 0; element < kPerBlock; ++element) {
      const int64_t i = group * kPerBlock + element;
      if (i < n) out[i] = rounded(in[i], noise_of(block, element));
    }
  }
}

uint64_t reserve(const rngcheck_call* call) { return (call->n + kPerBlock - 1) / kPerBlock; }

int round_all(const rngcheck_call* call) {
  int sms = 0;
  cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0);
  const uint64_t blocks = std::min<uint64_t>((reserve(call) + kThreads - 1) / kThreads, 4 * sms);
  round_kernel<<<blocks, kThreads, 0, static_cast<cudaStream_t>(call->stream)>>>(
      static_cast<const float*>(call->inputs[0].data),
      static_cast<uint16_t*>(call->outputs[0].data), call->n, PositionArgument(call));
  return cudaGetLastError();
}

constexpr rngcheck_operand kWeights = {.name = "weights", .dtype = RNGCHECK_F32};
constexpr rngcheck_operand kRounded = {
    .name = "rounded", .dtype = RNGCHECK_BF16, .expect = "rounding"};

constexpr rngcheck_subject kSubjects[] = {{
    .name = "stochastic-round",
    .device = RNGCHECK_CUDA,
    .inputs = &kWeights,
    .input_count = 1,
    .outputs = &kRounded,
    .output_count = 1,
    .fill = round_all,
    .reserve = reserve,
    .promises = RNGCHECK_ANY_ALIGNMENT | RNGCHECK_DEVICE_POSITION | RNGCHECK_SAME_ON_EVERY_GPU,
}};

}  // namespace

RNGCHECK_EXPORT(kSubjects)
