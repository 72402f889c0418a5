#include "contracts/device/peaks.hpp"

#include <dlfcn.h>

#include <cmath>

#include "contracts/device/loops.cuh"

namespace rngcheck::contracts::device {
namespace {

/// cuFFT, if this machine has it. Its header is not needed to build.
class Transform {
 public:
  static constexpr int kForward = -1;
  static constexpr int kInverse = 1;

  Transform() {
    constexpr int kComplexToComplex = 0x29;
    const auto plan = function<int(int*, int, int, int)>("cufftPlan1d");
    is_ready_ = plan != nullptr && plan(&plan_, kTransformLength, kComplexToComplex, 1) == 0;
  }
  ~Transform() {
    if (is_ready_) function<int(int)>("cufftDestroy")(plan_);
  }
  Transform(const Transform&) = delete;
  Transform& operator=(const Transform&) = delete;

  bool is_ready() const { return is_ready_; }
  bool run(float2* points, int direction) const {
    static const auto set_stream = function<int(int, cudaStream_t)>("cufftSetStream");
    static const auto execute = function<int(int, float2*, float2*, int)>("cufftExecC2C");
    return set_stream(plan_, usable_pool()->own_stream()) == 0 &&
           execute(plan_, points, points, direction) == 0;
  }

 private:
  template <class Function>
  static Function* function(const char* name) {
    // The one that came with this CUDA runtime. A framework may have loaded it already.
    static void* const library =
        dlopen(CUDART_VERSION >= 13000 ? "libcufft.so.12" : "libcufft.so.11", RTLD_LAZY);
    return library != nullptr ? reinterpret_cast<Function*>(dlsym(library, name)) : nullptr;
  }

  int plan_ = 0;
  bool is_ready_ = false;
};

/// The difference of two samples' scores, folded to the transform's length.
struct Folded {
  Folded(const Sample& one, const Sample& other)
      : minuend(one.scores.data()), subtrahend(other.scores.data()), size(one.scores.size()) {}

  __device__ float at(int64_t i) const {
    int sum = 0;
    for (; i < size; i += kTransformLength) sum += minuend[i] - subtrahend[i];
    return static_cast<float>(sum);
  }

  const int8_t* minuend;
  const int8_t* subtrahend;
  int64_t size;
};

/// Leaves the correlation, times the transform's length, in the real parts.
bool correlate(const Transform& transform, const Crossing& crossing, float2* points) {
  const Folded x(crossing.x, crossing.other_x);
  const Folded y(crossing.y, crossing.other_y);
  for_each(kTransformLength, [=] __device__(int64_t i) { points[i] = {x.at(i), y.at(i)}; });
  if (!transform.run(points, Transform::kForward)) return false;
  // The spectrum of x is the even part of that of x + iy, and the spectrum of y the odd part.
  for_each(kTransformLength / 2 + 1, [=] __device__(int64_t k) {
    const int64_t mirror = (kTransformLength - k) % kTransformLength;
    const float2 here = points[k];
    const float2 there = points[mirror];
    const float2 of_x = {(here.x + there.x) / 2, (here.y - there.y) / 2};
    const float2 of_y = {(here.y + there.y) / 2, (there.x - here.x) / 2};
    const float2 product = {of_x.x * of_y.x + of_x.y * of_y.y, of_x.x * of_y.y - of_x.y * of_y.x};
    points[mirror] = {product.x, -product.y};
    points[k] = product;
  });
  return transform.run(points, Transform::kInverse);
}

__global__ void __launch_bounds__(kBlock)
    fold_kernel(const float2* points, int64_t length, bool drops_lag_0, float* sums,
                double* power) {
  using Reduce = cub::BlockReduce<double, kBlock>;
  __shared__ Reduce::TempStorage storage;
  double squares = 0;
  for (int64_t bin = first_index(); bin < length; bin += index_step()) {
    float sum = 0;
    for (int64_t i = bin; i < kTransformLength; i += length) sum += points[i].x;
    sums[bin] = sum = drops_lag_0 && bin == 0 ? 0 : sum / kTransformLength;
    squares += double{sum} * sum;
  }
  squares = Reduce(storage).Sum(squares);
  if (threadIdx.x == 0) atomicAdd(power, squares);
}

std::vector<Peak> peaks_of(const float2* points, int64_t length, bool drops_lag_0,
                           double threshold) {
  const Buffer<float> all_sums(length);
  const Buffer<double> total = filled<double>(1, 0);
  launch(fold_kernel, length, 0, points, length, drops_lag_0, all_sums.data(), total.data());
  // By Chebyshev's inequality there can be no more.
  const Buffer<Peak> found(std::llround(static_cast<double>(length) / threshold / threshold) + 1);
  const Buffer<unsigned> counter = filled<unsigned>(1, 0);
  for_each(length, [length, threshold, sums = all_sums.data(), power = total.data(),
                    peaks = found.data(), count = counter.data()] __device__(int64_t bin) {
    if (fabsf(sums[bin]) > threshold * sqrt(*power / length))
      peaks[atomicAdd(count, 1)] = {bin, sums[bin]};
  });
  std::vector<Peak> peaks(counter.fetch().front());
  device::copy(peaks.data(), found.data(), peaks.size() * sizeof(Peak));
  return peaks;
}

}  // namespace

std::optional<std::vector<Peak>> correlation_peaks(const Crossing& crossing, int64_t length,
                                                   double threshold) {
  const cuda::DeviceScope scope(0);
  const auto owner = pool();
  if (!owner) return std::nullopt;
  const std::scoped_lock lock(owner->transforming);
  if (!owner->transform) owner->transform = std::make_shared<Transform>();
  const auto& transform = *static_cast<const Transform*>(owner->transform.get());
  if (!transform.is_ready()) return std::nullopt;
  const Buffer<float2> points(kTransformLength);
  if (!correlate(transform, crossing, points.data())) return std::nullopt;
  return peaks_of(points.data(), length, &crossing.x == &crossing.y, threshold);
}

}  // namespace rngcheck::contracts::device
