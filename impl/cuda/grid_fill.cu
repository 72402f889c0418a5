#include <cmath>
#include <cstdint>
#include <limits>
#include <variant>

#include "impl/base/float_environment.hpp"
#include "impl/cuda/grid.hpp"
#include "impl/cuda/grid_lanes.cuh"
#include "impl/cuda/grid_layouts.cuh"

namespace rngcheck::cuda {
namespace {

template <class Element, class Real = Working<Element>>
struct FoldAtHigh {
  Real low, span;
  Element lowest, high;

  __device__ Element operator()(Real u) const {
    const auto value = Element(fma(u, span, low));
    return value == high ? lowest : value;
  }
};

template <class Element, class Real = Working<Element>>
struct FoldAtOne {
  Real low, span;

  __device__ Element operator()(Real u) const { return Element(u == 1 ? low : fma(u, span, low)); }
};

template <class Element, class Real = Working<Element>>
struct Scale {
  Real mean, std;

  __device__ Element operator()(Real z) const { return Element(fma(z, std, mean)); }
};

template <class Element, class Real = Working<Element>>
struct ScaleLogarithm {
  Real factor;

  __device__ static float logarithm(float u) { return __logf(u); }
  __device__ static double logarithm(double u) { return log(u); }

  __device__ Element operator()(Real u) const {
    constexpr Real kGap = std::numeric_limits<Real>::epsilon() / 2;
    return Element(factor * (u >= 1 - kGap ? -kGap : logarithm(u)));
  }
};

template <class Element>
struct ScaleComplementLogarithm {
  float factor, least;

  __device__ Element operator()(uint32_t word) const {
    const bool is_small = word < detail::ScaledComplementLogarithm::kFirstLargeWord;
    const float near = curand_unit(is_small ? word : ~word);
    const float series = near * fmaf(near, fmaf(near, 1.F / 3, 0.5F), 1);
    return Element(factor * fmaxf(is_small ? series : -__logf(near), least));
  }
};

template <class Element, class Word>
struct AddRemainder {
  Element low;
  Word range;

  __device__ Element operator()(Word word) const { return low + Element(word % range); }
};

/// Launches the kernel of each transform.
struct Filler {
  const detail::Grid& grid;
  int64_t first;
  const Tensor& out;
  const Execution& execution;

  template <class Element, class Source, class Transform>
  void spread(const Transform& transform) const {
    launch_spread<kWideRun<Element>>(grid, Lanewise<Source, Transform>{transform},
                                     StoreSink<Element>{TensorView<Element>(out)}, first, out,
                                     execution);
  }

  template <class Element, class Real = Working<Element>>
  void fill(const detail::UniformFoldedAtHigh& uniform) const {
    const auto low = Real(uniform.low);
    spread<Element, UnitSource<Real>>(
        FoldAtHigh<Element>{low, Real(uniform.span), Element(low), Element(Real(uniform.high))});
  }

  template <class Element, class Real = Working<Element>>
  void fill(const detail::UniformFoldedAtOne& uniform) const {
    spread<Element, UnitSource<Real>>(FoldAtOne<Element>{Real(uniform.low), Real(uniform.span)});
  }

  template <class Element, class Real = Working<Element>>
  void fill(const detail::ScaledNormal& normal) const {
    spread<Element, NormalSource<Real>>(Scale<Element>{Real(normal.mean), Real(normal.std)});
  }

  template <class Element, class Real = Working<Element>>
  void fill(const detail::ScaledLogarithm& scaled) const {
    spread<Element, UnitSource<Real>>(ScaleLogarithm<Element>{Real(scaled.factor)});
  }

  template <class Element>
  void fill(const detail::ScaledComplementLogarithm& scaled) const {
    if constexpr (sizeof(Element) == 8) {
      throw Error("no exponential from a complement in f64");
    } else {
      spread<Element, WordSource<uint32_t>>(
          ScaleComplementLogarithm<Element>{float(scaled.factor), float(scaled.least)});
    }
  }

  template <class Element, class Real = Working<Element>>
  void fill(const detail::UnitBelow& below) const {
    spread<Element, UnitSource<Real>>(IsBelow<Element, Real>{Real(below.p)});
  }

  template <class Element>
  void fill(const detail::UnitAtMost& at_most) const {
    using Lanes = Lanewise<UnitSource<float>, IsBelow<Element, float>>;
    const Lanes lanes{{float_limit(std::nextafter(at_most.p, 2.0))}};
    launch_tiles(TurnLayout<Lanes, 4>{grid, lanes}, StoreSink<Element>{TensorView<Element>(out)},
                 first, out, execution);
  }

  template <class Element>
  void fill(const detail::Remainder& remainder) const {
    const auto low = Element(remainder.low);
    if (remainder.two_words) {
      spread<Element, WordSource<uint64_t>>(AddRemainder<Element, uint64_t>{low, remainder.range});
    } else {
      spread<Element, WordSource<uint32_t>>(
          AddRemainder<Element, uint32_t>{low, static_cast<uint32_t>(remainder.range)});
    }
  }

  void operator()(const detail::Remainder& remainder) const {
    size_of(out.dtype) == 4 ? fill<uint32_t>(remainder) : fill<uint64_t>(remainder);
  }

  template <class Transform>
  void operator()(const Transform& transform) const {
    if constexpr (std::is_same_v<Transform, detail::UnitBelow> ||
                  std::is_same_v<Transform, detail::UnitAtMost>) {
      if (out.dtype == DType::u8) return fill<uint8_t>(transform);
    }
    visit_float(out.dtype, [&](auto element) { this->fill<decltype(element)>(transform); });
  }
};

}  // namespace

void grid_fill(const detail::Grid& grid, const detail::GridTransform& transform, int64_t first,
               const Tensor& out, const Execution& execution) {
  const detail::DefaultFloatEnvironment environment;
  std::visit(Filler{grid, first, out, execution}, transform);
}

}  // namespace rngcheck::cuda
