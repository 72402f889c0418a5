// docs/profiles/mxnet.md
#include <cstdint>
#include <span>

#include "impl/cuda/twister_libstdcxx.cuh"

namespace rngcheck::cuda {
namespace twister {
namespace {

/// Kernel parameters may take 32 KB since CUDA 12.1, and 4 KB before.
constexpr int kPoolBatch = CUDART_VERSION >= 12010 ? 12 : 1;

template <class Element, class Real>
struct Uniform : Takes<uint32_t, kUnitWords<Real, uint32_t>> {
  float low;
  float span;

  __device__ Element operator()(const uint32_t* words) const {
    return narrowed<Element>(low + span * canonical<Real>(words));
  }
};

template <class Element, class Real>
void fill(std::span<const TwisterShare<uint32_t>> shares, const detail::MxnetDraw& draw,
          const Tensor& out, const Execution& execution) {
  if (draw.kind == detail::MxnetDraw::Kind::uniform)
    return fill_by<kPoolBatch>(shares, Uniform<Element, Real>{{}, draw.shift, draw.scale}, out,
                               execution);
  const PolarNormal<Element, Real, uint32_t, 1> normal{
      {}, TensorView<Element>(out), draw.shift, draw.scale};
  launch<kPoolBatch>(shares, normal, out.device, execution);
}

}  // namespace
}  // namespace twister

void fill_mxnet_cpu(std::span<const TwisterShare<uint32_t>> shares, const detail::MxnetDraw& draw,
                    const Tensor& out, const Execution& execution) {
  using namespace twister;
  if (draw.kind == detail::MxnetDraw::Kind::bits)
    return fill_by<kPoolBatch>(shares, RawWords<uint32_t>{}, out, execution);
  if (out.dtype == DType::f32) return fill<float, float>(shares, draw, out, execution);
  if (out.dtype == DType::f16) return fill<__half, double>(shares, draw, out, execution);
  fill<double, double>(shares, draw, out, execution);
}

}  // namespace rngcheck::cuda
