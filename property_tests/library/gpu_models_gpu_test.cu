// Compares each model of docs/gpu-models.md with GPU 0.
#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <ios>
#include <memory>
#include <mutex>
#include <thread>
#include <type_traits>
#include <vector>

#include "impl/reference/cuda_maths.hpp"
#include "impl/reference/philox.hpp"
#include "impl/reference/sfu.hpp"
#include "property_tests/support/expectations.hpp"

namespace rngcheck::reference {
namespace {

enum class Function {
  fast_sin,
  fast_cos,
  log2,
  root,
  fast_log,
  log,
  cos,
  reciprocal,
  sinpi,
  cospi
};

__device__ float on_device(Function function, float x) {
  switch (function) {
    case Function::fast_sin:
      return __sinf(x);
    case Function::fast_cos:
      return __cosf(x);
    case Function::log2:
      return __log2f(x);
    case Function::fast_log:
      return __logf(x);
    case Function::log:
      return logf(x);
    case Function::cos:
      return cosf(x);
    default:
      asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
      return x;
  }
}

__device__ double on_device(Function function, double x) {
  double2 z;
  sincospi(x, &z.x, &z.y);
  switch (function) {
    case Function::log:
      return log(x);
    case Function::sinpi:
      return z.x;
    case Function::cospi:
      return z.y;
    default:
      asm("rcp.approx.ftz.f64 %0, %0;" : "+d"(x));
      return x;
  }
}

template <class Real>
__global__ void replace_by_results(Function function, Real* values, int64_t count) {
  const int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) values[i] = on_device(function, values[i]);
}

template <class Body>
void in_parallel(int64_t count, const Body& body) {
  const int64_t shares = std::max(1U, std::thread::hardware_concurrency());
  std::vector<std::jthread> threads;
  for (int64_t share = 0; share < shares; ++share) {
    threads.emplace_back([=, &body] {
      const int64_t end = count * (share + 1) / shares;
      for (int64_t i = count * share / shares; i < end; ++i) body(i);
    });
  }
}

/// On `input(0)` to `input(count - 1)`.
template <class Real, class Input>
void expect_same_bits(Function function, Real (*model)(Real), int64_t count, Input input) {
  using Bits = std::conditional_t<sizeof(Real) == 4, uint32_t, uint64_t>;
  constexpr int64_t kChunk = int64_t{1} << 24;
  constexpr int kThreads = 256;
  Real* values = nullptr;
  ASSERT_EQ(cudaMallocHost(&values, kChunk * sizeof(Real)), cudaSuccess);
  const std::unique_ptr<void, decltype(&cudaFreeHost)> owner(values, cudaFreeHost);

  int64_t wrong = 0;
  int64_t first_wrong = count;
  for (int64_t first = 0; first < count; first += kChunk) {
    const int64_t size = std::min(kChunk, count - first);
    in_parallel(size, [&](int64_t i) { values[i] = input(first + i); });
    replace_by_results<<<kChunk / kThreads, kThreads>>>(function, values, size);
    ASSERT_EQ(cudaGetLastError(), cudaSuccess);
    ASSERT_EQ(cudaDeviceSynchronize(), cudaSuccess);
    std::mutex mutex;
    in_parallel(size, [&](int64_t i) {
      if (std::bit_cast<Bits>(values[i]) == std::bit_cast<Bits>(model(input(first + i)))) return;
      const std::scoped_lock lock(mutex);
      ++wrong;
      first_wrong = std::min(first_wrong, first + i);
    });
    ASSERT_EQ(wrong, 0) << "the model does not hold on this GPU, first for " << std::hexfloat
                        << input(first_wrong) << ": it gives " << model(input(first_wrong))
                        << " and the GPU " << values[first_wrong - first];
  }
}

/// On every f32 from `least` to `most`.
void expect_same_on_all(Function function, float (*model)(float), float least, float most) {
  RNGCHECK_NEEDS_GPU();
  const auto first = std::bit_cast<uint32_t>(least);
  expect_same_bits(function, model, std::bit_cast<uint32_t>(most) - first + 1, [=](int64_t i) {
    return std::bit_cast<float>(static_cast<uint32_t>(first + i));
  });
}

/// On every high word from that of `least` to below that of `limit`, each with the low words 0 and
/// 2^32 - 1 and with random ones.
void expect_same_on_high_words(Function function, double (*model)(double), double least,
                               double limit) {
  RNGCHECK_NEEDS_GPU();
  constexpr int kLowWords = 8;
  const uint64_t first = std::bit_cast<uint64_t>(least) >> 32;
  const auto high_words = static_cast<int64_t>((std::bit_cast<uint64_t>(limit) >> 32) - first);
  expect_same_bits(function, model, high_words * kLowWords, [=](int64_t i) {
    const int64_t turn = i % kLowWords;
    const uint32_t low = turn < 2 ? static_cast<uint32_t>(-turn) : philox_block(0, 0, i)[0];
    return std::bit_cast<double>((first + i / kLowWords) << 32 | low);
  });
}

TEST(GpuModels, FastSine) { expect_same_on_all(Function::fast_sin, sfu_sin, 0, 8); }
TEST(GpuModels, FastCosine) { expect_same_on_all(Function::fast_cos, sfu_cos, 0, 8); }
TEST(GpuModels, Cosine) { expect_same_on_all(Function::cos, cuda_cos, 0, 8); }
TEST(GpuModels, FastLog2) { expect_same_on_all(Function::log2, sfu_log2, FLT_MIN, FLT_MAX); }
TEST(GpuModels, FastLog) {
  expect_same_on_all(Function::fast_log, cuda_fast_log, FLT_MIN, FLT_MAX);
}
TEST(GpuModels, Log) { expect_same_on_all(Function::log, cuda_log, FLT_MIN, FLT_MAX); }

TEST(GpuModels, FastRoot) {
  expect_same_on_all(Function::root, sfu_sqrt, FLT_MIN, FLT_MAX);
  for (const float zero : {0.0F, -0.0F}) expect_same_on_all(Function::root, sfu_sqrt, zero, zero);
}

TEST(GpuModels, ReciprocalEstimate) {
  expect_same_on_high_words(Function::reciprocal, sfu_reciprocal, 1, 4);
}

TEST(GpuModels, DoubleLog) { expect_same_on_high_words(Function::log, cuda_log, 0x1p-54, 2); }

TEST(GpuModels, DoubleSineAndCosine) {
  constexpr double kJustPastTwo = 0x1.00001p+1;
  expect_same_on_high_words(
      Function::sinpi, [](double x) { return cuda_sincospi(x)[0]; }, 0x1p-53, kJustPastTwo);
  expect_same_on_high_words(
      Function::cospi, [](double x) { return cuda_sincospi(x)[1]; }, 0x1p-53, kJustPastTwo);
}

}  // namespace
}  // namespace rngcheck::reference
