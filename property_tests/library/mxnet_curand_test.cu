// mxnet-cuda against pools of real cuRAND states, used as MXNet uses them: a thread a state, which
// draws a contiguous run and is kept for the next call.
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>
#define QUALIFIERS static __forceinline__ __host__ __device__
#include <cuda_fp16.h>
#include <curand_kernel.h>

#include <algorithm>
#include <cmath>

#include "property_tests/library/pool_support.hpp"
#include "property_tests/support/buffers.hpp"
#include "property_tests/support/expectations.hpp"

namespace rngcheck::testing {
namespace {

using State = curandStatePhilox4_32_10_t;

constexpr int kStates = 32768;
constexpr int kPools = 4;
constexpr uint32_t kSeed = 0xFEDCBA98;
constexpr float kShift = -2.5F;
constexpr float kScale = 9.75F;

enum class Kind { bits, uniform, normal };

struct Draw {
  Kind kind;
  DType dtype;
  int64_t n;
  /// Whether this is the pool's first call.
  bool fresh;
  uint32_t key;
};

__host__ __device__ double next_value(const Draw& draw, State* state) {
  if (draw.kind == Kind::bits) return curand(state);
  const bool uniform = draw.kind == Kind::uniform;
  if (draw.dtype == DType::f64) {
    const double x = uniform ? 1 - curand_uniform_double(state) : curand_normal_double(state);
    return fma(x, double{kScale}, double{kShift});
  }
  const float y = fmaf(uniform ? 1 - curand_uniform(state) : curand_normal(state), kScale, kShift);
  return draw.dtype == DType::f16 ? __half2float(__float2half(y)) : y;
}

__host__ __device__ void run_state(const Draw& draw, int index, State* pool, double* out) {
  if (draw.fresh) curand_init(draw.key, index, 0, pool + index);
  const int64_t threads = std::min<int64_t>((draw.n + 63) / 64, int64_t{kStates});
  if (index >= threads) return;
  const int64_t step = (draw.n + threads - 1) / threads;
  for (int64_t i = index * step; i < std::min((index + 1) * step, draw.n); ++i) {
    out[i] = next_value(draw, pool + index);
  }
}

__global__ void run_pool(Draw draw, State* pool, double* out) {
  run_state(draw, blockIdx.x * blockDim.x + threadIdx.x, pool, out);
}

Buffer curand_values(const Draw& draw, State* pool, Backend backend) {
  Buffer buffer(backend, DType::f64, draw.n);
  auto* out = static_cast<double*>(buffer.tensor().data);
  if (backend == Backend::cuda) {
    run_pool<<<kStates / 256, 256>>>(draw, pool, out);
  } else {
    for (int index = 0; index < kStates; ++index) run_state(draw, index, pool, out);
  }
  return buffer;
}

Request request_of(const Draw& draw) {
  if (draw.kind == Kind::bits) return {"bits", DType::u32, draw.n};
  if (draw.kind == Kind::normal) {
    return {"normal", draw.dtype, draw.n, {{"mean", kShift}, {"std", kScale}}};
  }
  return {"uniform", draw.dtype, draw.n, {{"low", kShift}, {"high", kShift + kScale}}};
}

/// The cycles have coprime lengths, so each pool gets odd and even runs of every kind in turn.
Draw draw_number(int call) {
  constexpr std::array kKinds = {Kind::normal, Kind::uniform, Kind::normal, Kind::bits,
                                 Kind::normal};
  constexpr std::array kDTypes = {DType::f32, DType::f64, DType::f16};
  constexpr std::array kSizes = {1, 65, 1001, 2, 64, 0, 130, 4099, 3, 191, 7};
  const bool fills_the_pool = call == 20 || call == 36;
  const int64_t n = fills_the_pool ? 64 * kStates + 1 + call : kSizes[call % kSizes.size()];
  return {kKinds[call % 5], kDTypes[call % 3], n, call <= kPools,
          127 * kSeed + 16 * (call % kPools)};
}

/// On the host cuRAND takes another sine and does not fuse its angle; the tests are built without
/// fusing on the GPU too. So normals are close, and all else is equal.
Tolerance bound_for(const Draw& draw) {
  if (draw.kind != Kind::normal) return {};
  return {(draw.dtype == DType::f64 ? 2e-14 : 1e-5) * kScale, 1};
}

void expect_curands_stream(Backend backend, State* pools) {
  auto generator = seeded_generator("mxnet-cuda", kSeed);
  for (int call = 1; call <= 170; ++call) {
    const Draw plan = draw_number(call);
    const Request request = request_of(plan);
    const Buffer wanted = curand_values(plan, pools + call % kPools * kStates, backend);
    const Buffer got = draw(*generator, request, backend);
    ASSERT_TRUE(values_agree(request, got, wanted, bound_for(plan))) << "call " << call;
    const std::vector<std::byte> state = generator->save();
    generator = seeded_generator("mxnet-cuda", 0);
    generator->restore(state);
  }
}

TEST(MxnetPools, ReferenceFollowsCurandStates) {
  std::vector<State> pools(kPools * kStates);
  expect_curands_stream(Backend::reference, pools.data());
}

TEST(MxnetPools, GpuFollowsCurandStates) {
  RNGCHECK_NEEDS_GPU();
  const cuda::Handle pools = cuda::allocate(kPools * kStates * sizeof(State), 0);
  expect_curands_stream(Backend::cuda, static_cast<State*>(pools.get()));
}

}  // namespace
}  // namespace rngcheck::testing
