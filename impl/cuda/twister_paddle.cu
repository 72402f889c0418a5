// docs/profiles/paddle-cpu.md
#include <cmath>
#include <cstdint>
#include <cstring>
#include <numbers>
#include <span>
#include <variant>

#include "impl/base/cpu_maths_constants.hpp"
#include "impl/cuda/grid_loop.cuh"
#include "impl/cuda/twister_libstdcxx.cuh"

namespace rngcheck::cuda {
namespace twister {
namespace {

using OneWord = Takes<uint64_t, 1>;

template <class Element, class Real = Working<Element>>
struct Uniform : OneWord {
  Real low;
  Real high;

  __device__ Element operator()(const uint64_t* word) const {
    return static_cast<Element>(canonical<Real>(word) * (high - low) + low);
  }
};

template <class Element, class Real = Working<Element>>
struct IsBelow : OneWord {
  Real p;

  __device__ Element operator()(const uint64_t* word) const {
    return static_cast<Element>(canonical<Real>(word) < p ? 1.F : 0.F);
  }
};

/// `factor * above(x) / below(x)`
template <class Real>
__device__ Real ratio_at(Real x, detail::ppnd16::Ratio ratio, Real factor = 1) {
  Real above = 0;
  Real below = 0;
  for (size_t i = 0; i < ratio.above.size(); ++i) {
    above = above * x + static_cast<Real>(ratio.above[i]);
    below = below * x + static_cast<Real>(ratio.below[i]);
  }
  return factor * above / below;
}

template <class Real>
__device__ Real inverse_erf(Real x) {
  constexpr auto kCentre = detail::ppnd16::kCentre;
  constexpr auto kShoulder = detail::ppnd16::kShoulder;
  constexpr auto kTail = detail::ppnd16::kTail;
  const double size = fabs(x);
  if (size <= 0.85) return ratio_at<Real>(0.180625 - 0.25 * size * size, kCentre, x);
  Real magnitude = INFINITY;
  if (size < 1) {
    const auto r = static_cast<Real>(sqrt(std::numbers::ln2_v<Real> - log(1 - size)));
    magnitude = r <= 5 ? ratio_at<Real>(r - 1.6, kShoulder) : ratio_at<Real>(r - 5.0, kTail);
  }
  return copysign(magnitude, x);
}

template <class Element, class Real = Working<Element>>
struct Truncated : OneWord {
  detail::PaddleTruncation cut;

  __device__ Element operator()(const uint64_t* word) const {
    const Real unit = canonical<Real>(word) + Real{0x1p-126};
    const Real chance = Real(cut.first) + (Real(cut.last) - Real(cut.first)) * unit;
    const double z = std::numbers::sqrt2 * inverse_erf<Real>(2 * chance - 1);
    const auto value = static_cast<Real>(z * cut.std + cut.mean);
    return narrowed<Element>(value < cut.low ? cut.low : value > cut.high ? cut.high : value);
  }
};

struct Filler {
  std::span<const TwisterShare<uint64_t>> share;
  const Tensor& out;
  const Execution& execution;

  void fill(const auto& rule) const { fill_by<1>(share, rule, out, execution); }

  void operator()(detail::RawWords /*words*/) const { fill(RawWords<uint64_t>{}); }

  void operator()(detail::PaddleUniform range) const {
    visit_float(out.dtype,
                [&]<class Element>(Element) { fill(Uniform<Element>{{}, range.low, range.high}); });
  }

  void operator()(detail::PaddleNormal law) const {
    visit_float(out.dtype, [&]<class Element>(Element) {
      using Normal = PolarNormal<Element, Working<Element>, uint64_t, 2>;
      launch<1>(share, Normal{{}, TensorView<Element>(out), law.mean, law.std}, out.device,
                execution);
    });
  }

  void operator()(detail::PaddleTruncation cut) const {
    visit_float(out.dtype, [&]<class Element>(Element) { fill(Truncated<Element>{{}, cut}); });
  }

  void operator()(detail::UnitBelow below) const {
    if (out.dtype == DType::f64) return fill(IsBelow<double>{{}, below.p});
    const auto p = static_cast<float>(below.p);
    out.dtype == DType::u8 ? fill(IsBelow<uint8_t>{{}, p}) : fill(IsBelow<float>{{}, p});
  }
};

template <class Element>
struct Scaling {
  using Real = Working<Element>;

  detail::PaddleDropout rule;
  Element invalid;
  TensorView<Element> out;
  TensorView<Element> input;
  TensorView<uint8_t> mask;

  Scaling(detail::PaddleDropout dropout, uint64_t invalid_bits, const Operands& operands)
      : rule(dropout), out(operands.out), input(*operands.input) {
    std::memcpy(static_cast<void*>(&invalid), &invalid_bits, sizeof invalid);
    if (operands.mask) mask = TensorView<uint8_t>(*operands.mask);
  }

  /// A CPU passes a NaN on with its payload, where a GPU's f32 arithmetic does not.
  __device__ Element settled(Element x, Real result) const {
    if (!isnan(result) || sizeof(Element) == 2) return static_cast<Element>(result);
    if (!isnan(static_cast<Real>(x))) return invalid;
    if constexpr (sizeof(Element) == 4) return __int_as_float(__float_as_int(x) | 1 << 22);
    return static_cast<Element>(result);
  }

  __device__ Element kept(Element x) const {
    if (rule.upscale != rule.training) return x;
    const auto chance = static_cast<Real>(static_cast<Element>(1 - rule.p));
    return settled(x, rule.training ? Real(x) / chance : Real(x) * chance);
  }

  __device__ Element gradient(Element x, bool was_kept) const {
    return !rule.training || (was_kept && rule.p != 1) ? kept(x) : settled(x, Real(x) * 0);
  }
};

template <class Element>
struct Dropout : OneWord {
  Scaling<Element> scaling;

  __device__ int operator()(const uint64_t* word, Round round) const {
    if (!round.has(threadIdx.x)) return kThreads;
    const int64_t i = round.first + threadIdx.x;
    const bool keeps = !scaling.rule.training || canonical<float>(word) >= scaling.rule.p;
    scaling.out[i] = keeps ? scaling.kept(scaling.input[i]) : static_cast<Element>(0.F);
    if (scaling.mask.data != nullptr) scaling.mask[i] = keeps;
    return kThreads;
  }
};

template <class Element>
__global__ void scale_gradient(const __grid_constant__ Scaling<Element> scaling, int64_t n) {
  for (int64_t i = thread_in_grid(); i < n; i += threads_in_grid())
    scaling.out[i] = scaling.gradient(scaling.input[i], scaling.mask[i] != 0);
}

}  // namespace
}  // namespace twister

void fill_paddle_cpu(const TwisterShare<uint64_t>& share,
                     const detail::PaddleCpuTransform& transform, const Tensor& out,
                     const Execution& execution) {
  std::visit(twister::Filler{{&share, 1}, out, execution}, transform);
}

void paddle_cpu_dropout(const TwisterShare<uint64_t>& share, detail::PaddleDropout dropout,
                        uint64_t invalid, const Operands& operands, const Execution& execution) {
  visit_float(operands.out.dtype, [&]<class Element>(Element) {
    twister::launch<1>(std::span(&share, 1),
                       twister::Dropout<Element>{{}, {dropout, invalid, operands}},
                       operands.out.device, execution);
  });
}

void paddle_cpu_dropout_backward(detail::PaddleDropout dropout, uint64_t invalid,
                                 const Operands& operands, const Execution& execution) {
  using twister::kThreads;
  const int64_t n = operands.out.size();
  if (n == 0) return;
  const DeviceScope scope(operands.out.device.index);
  visit_float(operands.out.dtype, [&]<class Element>(Element) {
    twister::scale_gradient<Element>
        <<<grid_for(ceil_div(n, kThreads), execution), kThreads, 0, as_stream(execution.stream)>>>(
            {dropout, invalid, operands}, n);
  });
  check(cudaGetLastError(), "launching dropout's backward kernel");
}

}  // namespace rngcheck::cuda
