#include "impl/cuda/indexed.hpp"

#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <variant>

#include "impl/base/float_environment.hpp"
#include "impl/cuda/minstd.cuh"
#include "impl/cuda/philox.cuh"
#include "impl/cuda/portable_kernel.cuh"
#include "impl/cuda/threefry.cuh"

namespace rngcheck::cuda {
namespace {

// Sources: each gives the value at an index of its stream.

struct TritonWord {
  uint64_t seed;

  __device__ uint32_t operator()(uint64_t index) const { return philox_block(seed, 0, index).x; }
};

__device__ float triton_unit(uint32_t word) {
  const auto value = static_cast<int32_t>(word);
  return __int2float_rn(value ^ (value >> 31)) * detail::kTritonUnitStep;
}

struct TritonUnit {
  uint64_t seed;

  __device__ float operator()(uint64_t index) const { return triton_unit(TritonWord{seed}(index)); }
};

/// Triton compiles to CUDA's own logf and cosf, but to the approximate square root.
struct TritonGaussian {
  uint64_t seed;

  __device__ float operator()(uint64_t index) const {
    const uint4 words = philox_block(seed, 0, index);
    const float square = -2 * logf(fmaxf(triton_unit(words.x), detail::kTritonLeastUnit));
    float radius;
    asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(radius) : "f"(square));
    return radius * cosf(detail::kTritonFullTurn * triton_unit(words.y));
  }
};

template <class Word>
struct JaxWord {
  Threefry engine;

  __device__ Word operator()(uint64_t index) const {
    const uint2 words = engine(index);
    return sizeof(Word) == 8 ? Word(uint64_t{words.x} << 32 | words.y) : Word(words.x ^ words.y);
  }
};

/// As many random bits as the element has in its fraction.
template <class Element>
struct JaxUnit {
  Threefry engine;

  __device__ Working<Element> operator()(uint64_t index) const {
    if constexpr (std::is_same_v<Element, double>) {
      return __longlong_as_double(JaxWord<uint64_t>{engine}(index) >> 12 | 0x3FF0000000000000) - 1;
    } else {
      const uint32_t word = JaxWord<uint32_t>{engine}(index);
      uint32_t fraction = word >> 9;
      if constexpr (std::is_same_v<Element, __half>) fraction = (word & 0xFFC0) << 7;
      if constexpr (std::is_same_v<Element, __nv_bfloat16>) fraction = (word & 0xFE) << 15;
      return __uint_as_float(fraction | 0x3F800000) - 1;
    }
  }
};

template <class Real>
struct MinstdUnit {
  Minstd engine;

  __device__ Real operator()(uint64_t index) const { return engine.unit<Real>(index); }
};

/// A standard normal over the square root of 2, which Thrust multiplies into the deviation instead.
template <class Real>
struct MinstdErfcInverse {
  Minstd engine;

  __device__ Real operator()(uint64_t index) const {
    constexpr auto kStep = Real(1.0 / Minstd::kMost);
    const uint32_t draw = engine(index);
    const uint32_t mirrored = Minstd::kMost - draw;
    const Real distance = erfcinv(2 * fma(Real(min(draw, mirrored)), kStep, kStep / 2));
    return draw > mirrored ? distance : -distance;
  }
};

template <class Real>
struct MinstdTruncated {
  Minstd engine;
  detail::MinstdTruncatedNormal normal;

  __device__ Real operator()(uint64_t index) const {
    const Real u = engine.unit<Real>(index) + std::numeric_limits<Real>::min();
    const Real cdf = fma(Real(normal.cdf_span), u, Real(normal.cdf_low));
    const double z = std::numbers::sqrt2 * erfinvf(static_cast<float>(2 * cdf - 1));
    const auto value = Real(fma(z, normal.std, normal.mean));
    if (value < Real(normal.low)) return Real(normal.low);
    return value > Real(normal.high) ? Real(normal.high) : value;
  }
};

template <class Source, class Real>
struct Affine {
  Source source;
  Real slope, intercept;

  __device__ Real operator()(uint64_t index) const { return fma(source(index), slope, intercept); }
};

template <class Element>
struct JaxUnfusedUniform {
  JaxUnit<Element> unit;
  Working<Element> span, low;

  __device__ Working<Element> operator()(uint64_t index) const {
    return static_cast<Working<Element>>(Element(unit(index) * span)) + low;
  }
};

/// Element `i` is the source's value at `first + i`.
template <class Element, class Source>
struct Elements {
  using Values = Pack<Element>;
  static constexpr int kBlocks = Values::kSize;
  static constexpr int kMostSteps = portable::kStepsIfComputeBound;

  Source source;
  uint64_t first;

  __device__ uint64_t first_block(const Position& /*start*/) const { return first; }

  template <class IndexAt>
  __device__ Values operator()(const Position& /*start*/, IndexAt index_at) const {
    Values values;
#pragma unroll
    for (int i = 0; i < kBlocks; ++i) values.at[i] = Element(source(index_at(i)));
    return values;
  }
};

/// Launches the kernel of each transform.
struct IndexedFiller {
  uint64_t seed;
  uint64_t first;
  const Tensor& out;
  const Execution& execution;

  template <class Element, class Source>
  void fill(const Source& source) const {
    if (out.size() == 0) return;
    portable::launch(Elements<Element, Source>{source, first},
                     portable::Store<Element>{portable::View<Element>(out)}, out, {}, execution);
  }

  template <class Element, class Source, class Real = Working<Element>>
  void fill_affine(const Source& source, double slope, double intercept) const {
    fill<Element>(Affine<Source, Real>{source, Real(slope), Real(intercept)});
  }

  Minstd minstd() const { return Minstd(static_cast<uint32_t>(seed)); }

  void operator()(const detail::TritonBits&) const { fill<uint32_t>(TritonWord{seed}); }

  void operator()(const detail::TritonUniform& uniform) const {
    fill_affine<float>(TritonUnit{seed}, uniform.span, uniform.low);
  }

  void operator()(const detail::TritonNormal& normal) const {
    fill_affine<float>(TritonGaussian{seed}, normal.std, normal.mean);
  }

  void operator()(const detail::JaxBits&) const {
    const int bytes = size_of(out.dtype);
    if (bytes == 1) return fill<uint8_t>(JaxWord<uint8_t>{Threefry(seed)});
    if (bytes == 2) return fill<uint16_t>(JaxWord<uint16_t>{Threefry(seed)});
    if (bytes == 4) return fill<uint32_t>(JaxWord<uint32_t>{Threefry(seed)});
    fill<uint64_t>(JaxWord<uint64_t>{Threefry(seed)});
  }

  void operator()(const detail::JaxUniform& uniform) const {
    visit_float(out.dtype, [&]<class Element>(Element) {
      using Real = Working<Element>;
      if constexpr (sizeof(Element) > 2) {
        if (uniform.is_fused)
          return fill_affine<Element>(JaxUnit<Element>{Threefry(seed)}, uniform.span, uniform.low);
      }
      fill<Element>(
          JaxUnfusedUniform<Element>{{Threefry(seed)}, Real(uniform.span), Real(uniform.low)});
    });
  }

  void operator()(const detail::MinstdUniform& uniform) const {
    visit_float(out.dtype, [&]<class Element>(Element) {
      fill_affine<Element>(MinstdUnit<Working<Element>>{minstd()}, uniform.span, uniform.low);
    });
  }

  void operator()(const detail::MinstdNormal& normal) const {
    visit_float(out.dtype, [&]<class Element>(Element) {
      using Real = Working<Element>;
      const Real slope = Real(normal.std) * std::numbers::sqrt2_v<Real>;
      fill_affine<Element>(MinstdErfcInverse<Real>{minstd()}, slope, normal.mean);
    });
  }

  void operator()(const detail::MinstdTruncatedNormal& normal) const {
    visit_float(out.dtype, [&]<class Element>(Element) {
      fill<Element>(MinstdTruncated<Working<Element>>{minstd(), normal});
    });
  }
};

}  // namespace

void indexed_fill(uint64_t seed, const detail::IndexedTransform& transform, uint64_t first,
                  const Tensor& out, const Execution& execution) {
  const detail::DefaultFloatEnvironment environment;
  std::visit(IndexedFiller{seed, first, out, execution}, transform);
}

}  // namespace rngcheck::cuda
