// y = layer_norm(dropout(x) + residual) in bf16, with a backward pass that draws the mask again,
// a CPU twin, and a position that can be read from device memory inside a CUDA graph:
//   rngcheck audit examples/dropout_norm.cu
//   rngcheck audit examples/dropout_norm.cu -- -DSHORT_RESERVATION    fails `disjoint`
//   rngcheck audit examples/dropout_norm.cu -- -DBACKWARD_BY_COLUMN   fails `backward`
#include <cuda_bf16.h>
#include <rngcheck/subject.h>

#include <cmath>
#include <cstdint>

#include "philox.h"
#include "rows.cuh"

namespace {

using bf16 = __nv_bfloat16;

constexpr uint32_t kDropBelow = 429496729;  // p = 0.1
constexpr float kScale = 1 / 0.9F;
constexpr float kEpsilon = 1e-5F;
constexpr int kVector = 8;

struct Arguments {
  const bf16 *x, *residual, *gamma, *beta;
  bf16 *y, *sum;
  uint8_t* mask;
  int64_t rows, hidden;
  PositionArgument position;
};

Arguments arguments_of(const rngcheck_call* call) {
  const auto in = [&](int i) { return static_cast<const bf16*>(call->inputs[i].data); };
  const auto out = [&](int i) { return static_cast<bf16*>(call->outputs[i].data); };
  return {in(0),
          in(1),
          in(2),
          in(3),
          out(0),
          out(1),
          static_cast<uint8_t*>(call->outputs[2].data),
          call->shape[0],
          call->shape[1],
          PositionArgument(call)};
}

// The offset counts blocks of four words, and each element takes a word.
uint64_t reserve(const rngcheck_call* call) {
#ifdef SHORT_RESERVATION
  return call->n / kVector;  // The fault: one block for each vector, which draws two.
#else
  return call->n / 4;
#endif
}

// Bit i says whether element `first + i` is kept.
__device__ uint32_t keep_bits(rngcheck_position from, int64_t first) {
  uint32_t bits = 0;
  for (int half = 0; half < kVector / 4; ++half) {
    const Block block = philox(from.seed, from.subsequence, from.offset + first / 4 + half);
    for (int i = 0; i < 4; ++i) bits |= uint32_t{block.word[i] >= kDropBelow} << (4 * half + i);
  }
  return bits;
}

struct Normaliser {
  float mean, inverse_spread;

  __device__ float operator()(float value) const { return (value - mean) * inverse_spread; }
};

// The mean over a row of `term(column)`, in every lane of the row's warp.
template <class Term>
__device__ float row_mean(int64_t hidden, Term term) {
  float total = 0;
  for (int64_t column = lane(); column < hidden; column += kWarp) total += term(column);
  for (int step = kWarp / 2; step > 0; step /= 2) total += __shfl_xor_sync(kAllLanes, total, step);
  return total / hidden;
}

__device__ Normaliser normaliser_of(const bf16* row, int64_t hidden) {
  const float mean = row_mean(hidden, [&](int64_t column) { return float(row[column]); });
  const float variance = row_mean(hidden, [&](int64_t column) {
    const float deviation = float(row[column]) - mean;
    return deviation * deviation;
  });
  return {mean, rsqrtf(variance + kEpsilon)};
}

__global__ void forward_kernel(Arguments a) {
  if (warp_row() >= a.rows) return;
  const int64_t start = warp_row() * a.hidden;
  const rngcheck_position from = a.position.read();
  for (int64_t first = start + lane() * kVector; first < start + a.hidden;
       first += kWarp * kVector) {
    uint32_t keep = keep_bits(from, first);
    for (int64_t i = first; i < first + kVector; ++i, keep >>= 1) {
      a.mask[i] = keep & 1;
      a.sum[i] = bf16(fmaf(float(a.x[i]), keep & 1 ? kScale : 0, float(a.residual[i])));
    }
  }
  __syncwarp();
  const Normaliser normalise = normaliser_of(a.sum + start, a.hidden);
  for (int64_t column = lane(); column < a.hidden; column += kWarp) {
    const float normal = normalise(float(a.sum[start + column]));
    a.y[start + column] = bf16(normal * float(a.gamma[column]) + float(a.beta[column]));
  }
}

__global__ void backward_kernel(Arguments a, const bf16* grad_y, bf16* grad_x) {
  if (warp_row() >= a.rows) return;
  const int64_t start = warp_row() * a.hidden;
  const rngcheck_position from = a.position.read();
  const Normaliser normalise = normaliser_of(a.sum + start, a.hidden);
  const auto normal = [&](int64_t column) { return normalise(float(a.sum[start + column])); };
  const auto grad = [&](int64_t column) {
    return float(grad_y[start + column]) * float(a.gamma[column]);
  };
  const float shift = row_mean(a.hidden, grad);
  const float slope =
      row_mean(a.hidden, [&](int64_t column) { return grad(column) * normal(column); });
  for (int64_t first = lane() * kVector; first < a.hidden; first += kWarp * kVector) {
#ifdef BACKWARD_BY_COLUMN
    uint32_t keep = keep_bits(from, first);  // The fault: every row gets the mask of row 0.
#else
    uint32_t keep = keep_bits(from, start + first);
#endif
    for (int64_t column = first; column < first + kVector; ++column, keep >>= 1) {
      const float grad_sum =
          (grad(column) - shift - normal(column) * slope) * normalise.inverse_spread;
      grad_x[start + column] = bf16(keep & 1 ? grad_sum * kScale : 0.0F);
    }
  }
}

int forward(const rngcheck_call* call) {
  return launch_on_rows(forward_kernel, call, arguments_of(call));
}

int backward(const rngcheck_call* call) {
  return launch_on_rows(backward_kernel, call, arguments_of(call),
                        static_cast<const bf16*>(call->grad_output->data),
                        static_cast<bf16*>(call->grad_input->data));
}

int forward_on_cpu(const rngcheck_call* call) {
  const Arguments a = arguments_of(call);
  const rngcheck_position from = call->position;
  Block block{};
  for (int64_t start = 0; start < call->n; start += a.hidden) {
    double total = 0, squares = 0;
    for (int64_t i = start; i < start + a.hidden; ++i) {
      if (i % 4 == 0) block = philox(from.seed, from.subsequence, from.offset + i / 4);
      a.mask[i] = block.word[i % 4] >= kDropBelow;
      a.sum[i] = bf16(std::fma(float(a.x[i]), a.mask[i] * kScale, float(a.residual[i])));
      const double value = float(a.sum[i]);
      total += value;
      squares += value * value;
    }
    const double mean = total / a.hidden;
    const double spread = std::sqrt(squares / a.hidden - mean * mean + kEpsilon);
    for (int64_t column = 0; column < a.hidden; ++column) {
      const auto normal = static_cast<float>((float(a.sum[start + column]) - mean) / spread);
      a.y[start + column] = bf16(normal * float(a.gamma[column]) + float(a.beta[column]));
    }
  }
  return 0;
}

constexpr rngcheck_axis kAxes[] = {{}, {.multiple = kVector, .most = 8192}};
constexpr rngcheck_operand kInputs[] = {
    {.name = "x", .dtype = RNGCHECK_BF16},
    {.name = "residual", .dtype = RNGCHECK_BF16},
    {.name = "gamma", .dtype = RNGCHECK_BF16, .axes = RNGCHECK_AXIS(1)},
    {.name = "beta", .dtype = RNGCHECK_BF16, .axes = RNGCHECK_AXIS(1)}};
// The elements of a row of y depend on each other through its mean, so only the mask is observed.
constexpr rngcheck_operand kOutputs[] = {
    {.name = "y", .dtype = RNGCHECK_BF16},
    {.name = "sum", .dtype = RNGCHECK_BF16},
    {.name = "mask", .dtype = RNGCHECK_U8, .observe = 1, .expect = "bernoulli:0.9"}};

constexpr rngcheck_subject kSubjects[] = {{
    .name = "dropout-norm",
    .device = RNGCHECK_CUDA,
    .axes = kAxes,
    .axis_count = 2,
    .inputs = kInputs,
    .input_count = 4,
    .outputs = kOutputs,
    .output_count = 3,
    .fill = forward,
    .reserve = reserve,
    .promises = RNGCHECK_ANY_ALIGNMENT | RNGCHECK_SUBSEQUENCES | RNGCHECK_DEVICE_POSITION,
    .backward = backward,
    .mask_output = 2,
    .cpu_twin = forward_on_cpu,
    // The twin adds up a row in another order, and in f64.
    .twin_absolute = 1e-4,
    .twin_ulps = 1,
}};

}  // namespace

RNGCHECK_EXPORT(kSubjects)
