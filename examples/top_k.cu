// Samples a token for each row of logits from its k likeliest, at a temperature:
//   rngcheck audit examples/top_k.cu
//   rngcheck audit examples/top_k.cu -- -DSHARED_DRAW      fails `independent`
//   rngcheck audit examples/top_k.cu -- -DNO_TEMPERATURE   fails `distribution`
#include <rngcheck/subject.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "philox.h"
#include "rows.cuh"

namespace {

constexpr int kTop = 8;
constexpr float kTemperature = 0.8F;

struct Candidate {
  float logit;
  int token;

  // Of two equal logits the lower token comes first.
  __device__ bool is_before(Candidate other) const {
    return logit > other.logit || (logit == other.logit && token < other.token);
  }
};

// The likeliest token of the row that comes after `previous`, in every lane of the row's warp.
__device__ Candidate next_best(const float* logits, int vocabulary, Candidate previous) {
  Candidate best{-INFINITY, vocabulary};
  for (int token = lane(); token < vocabulary; token += kWarp) {
    const Candidate candidate{logits[token], token};
    if (previous.is_before(candidate) && candidate.is_before(best)) best = candidate;
  }
  for (int step = kWarp / 2; step > 0; step /= 2) {
    const Candidate other{__shfl_xor_sync(kAllLanes, best.logit, step),
                          __shfl_xor_sync(kAllLanes, best.token, step)};
    if (other.is_before(best)) best = other;
  }
  return best;
}

__device__ float weight(float logit_below_best) {
#ifdef NO_TEMPERATURE
  return expf(logit_below_best);  // The fault.
#else
  return expf(logit_below_best / kTemperature);
#endif
}

// Each row has a subsequence of its own, and the offset counts blocks within it.
__device__ float draw(rngcheck_position from) {
#ifdef SHARED_DRAW
  const int64_t row = blockIdx.x;  // The fault: true only while a block had one row.
#else
  const int64_t row = warp_row();
#endif
  return unit(philox(from.seed, row, from.offset).word[0]);
}

__global__ void sample_kernel(const float* logits, int32_t* tokens, int64_t rows, int vocabulary,
                              PositionArgument position) {
  if (warp_row() >= rows) return;
  Candidate top[kTop];
  float running[kTop];
  for (int rank = 0; rank < kTop; ++rank) {
    const Candidate previous = rank == 0 ? Candidate{INFINITY, -1} : top[rank - 1];
    top[rank] = next_best(logits + warp_row() * vocabulary, vocabulary, previous);
    running[rank] = (rank == 0 ? 0 : running[rank - 1]) + weight(top[rank].logit - top[0].logit);
  }
  if (lane() != 0) return;
  const float point = draw(position.read()) * running[kTop - 1];
  int rank = 0;
  while (rank < kTop - 1 && running[rank] <= point) ++rank;
  tokens[warp_row()] = top[rank].token;
}

int sample(const rngcheck_call* call) {
  return launch_on_rows(sample_kernel, call, static_cast<const float*>(call->inputs[0].data),
                        static_cast<int32_t*>(call->outputs[0].data), call->shape[0],
                        static_cast<int>(call->shape[1]), PositionArgument(call));
}

uint64_t reserve(const rngcheck_call*) { return 1; }

// Logits between 0 and 4, of which a few in each row stand out.
void make_logits(const rngcheck_call* call) {
  float* const logits = static_cast<float*>(call->inputs[0].data);
  Block block{};
  for (int64_t i = 0; i < call->n; ++i) {
    if (i % 4 == 0) block = philox(0, 0, i / 4);
    logits[i] = 4 * std::pow(unit(block.word[i % 4]), static_cast<float>(call->shape[1]) / 16);
  }
}

// What the kernel should sample from. A row need not add up to 1.
void probabilities(const rngcheck_call* call, double* weights) {
  std::fill_n(weights, call->n, 0.0);
  std::vector<int> tokens(call->shape[1]);
  for (int64_t start = 0; start < call->n; start += call->shape[1]) {
    const float* const logits = static_cast<const float*>(call->inputs[0].data) + start;
    std::iota(tokens.begin(), tokens.end(), 0);
    std::ranges::partial_sort(tokens, tokens.begin() + kTop, {},
                              [&](int token) { return std::pair(-logits[token], token); });
    for (int rank = 0; rank < kTop; ++rank)
      weights[start + tokens[rank]] = std::exp(double{logits[tokens[rank]]} / kTemperature);
  }
}

constexpr int64_t kVocabularies[] = {kTop, 33, 256, 1000, 50257};
constexpr rngcheck_axis kAxes[] = {{}, {.choices = kVocabularies, .choice_count = 5}};
constexpr rngcheck_operand kLogits = {.name = "logits", .dtype = RNGCHECK_F32};
constexpr rngcheck_operand kTokens = {
    .name = "tokens", .dtype = RNGCHECK_I32, .axes = RNGCHECK_AXIS(0), .expect = "categorical"};

constexpr rngcheck_subject kSubjects[] = {{
    .name = "top-k",
    .device = RNGCHECK_CUDA,
    .axes = kAxes,
    .axis_count = 2,
    .inputs = &kLogits,
    .input_count = 1,
    .outputs = &kTokens,
    .output_count = 1,
    .fill = sample,
    .reserve = reserve,
    .promises = RNGCHECK_ANY_ALIGNMENT | RNGCHECK_DEVICE_POSITION,
    .make_inputs = make_logits,
    .probabilities = probabilities,
}};

}  // namespace

RNGCHECK_EXPORT(kSubjects)
