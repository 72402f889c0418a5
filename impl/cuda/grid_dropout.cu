#include <cstdint>
#include "impl/base/float_environment.hpp"
#include "impl/cuda/grid.hpp"
#include "impl/cuda/grid_lanes.cuh"
#include "impl/cuda/grid_layouts.cuh"

namespace rngcheck::cuda {
namespace {

/// The sink whose values say which elements of an input to keep.
template <class Element>
struct MaskingSink {
  using Value = uint8_t;
  using Real = Working<Element>;
  template <int kWidth>
  using Input = RunBits<Element, kWidth>;

  TensorView<Element> input;
  TensorView<Element> out;
  /// Without data if no mask is wanted.
  TensorView<uint8_t> mask;
  Real scale;
  bool multiplies;

  MaskingSink(const detail::Masking& masking, const Operands& operands)
      : input(*operands.input),
        out(operands.out),
        mask(operands.mask ? TensorView<uint8_t>(*operands.mask) : TensorView<uint8_t>()),
        scale(Real(masking.scale)),
        multiplies(masking.multiplies) {}

  bool holds_runs(int width, int64_t first) const {
    return input.holds_runs(width, first) && out.holds_runs(width, first) &&
           (mask.data == nullptr || mask.holds_runs(width, first));
  }

  __device__ Element masked(Element element, bool kept) const {
    // The scale is finite and not negative, so a product with 0 need not be scaled again.
    const Real value = kept || multiplies ? Real(element) * (kept ? scale : 0) : 0;
    // The hardware gives the narrower types this one NaN by itself.
    if constexpr (std::is_same_v<Real, double>) {
      if (isnan(value)) return __longlong_as_double(INT64_MAX);
    }
    return Element(value);
  }

  template <int kWidth>
  __device__ Input<kWidth> load_run(int64_t index) const {
    return input.template load<kWidth>(index);
  }

  template <int kWidth>
  __device__ void put_run(int64_t index, Input<kWidth> bits,
                          const Pack<Value, kWidth>& kept) const {
    Pack<Element, kWidth> run;
    memcpy(static_cast<void*>(&run), &bits, sizeof bits);
#pragma unroll
    for (int i = 0; i < kWidth; ++i) run.at[i] = masked(run.at[i], kept.at[i] != 0);
    out.store(index, run);
    if (mask.data != nullptr) mask.store(index, kept);
  }

  __device__ void put(int64_t index, Value kept) const {
    out[index] = masked(input[index], kept != 0);
    if (mask.data != nullptr) mask[index] = kept;
  }
};

struct StoredMask {
  TensorView<uint8_t> mask;

  __device__ uint8_t operator()(int64_t index) const { return mask[index]; }
};

/// The same for a mask without gaps, whose last run may be short.
struct DenseMask {
  const uint8_t* mask;
  int64_t count;

  __device__ uint8_t operator()(int64_t index) const { return index < count ? mask[index] : 0; }
};

}  // namespace

void grid_dropout(const detail::Grid& grid, const detail::GridDropout& dropout, int64_t first,
                  const Operands& operands, const Execution& execution) {
  const detail::DefaultFloatEnvironment environment;
  using Lanes = Lanewise<UnitSource<float>, IsBelow<uint8_t, float>>;
  const Lanes lanes{{float_limit(dropout.keep_below)}};
  visit_float(operands.out.dtype, [&]<class Element>(Element) {
    const MaskingSink<Element> sink(dropout.masking, operands);
    const auto launch = [&](const auto& layout) {
      launch_tiles(layout, sink, first, operands.out, execution);
    };
    if (grid.turn == 2) return launch(TurnLayout<Lanes, 2>{grid, lanes});
    if (grid.turn == 4) return launch(TurnLayout<Lanes, 4>{grid, lanes});
    if constexpr (sizeof(Element) == 2) {
      if (grid.turn == 8) return launch(TurnLayout<Lanes, 8>{grid, lanes});
    }
    if (grid.turn != 1) throw Error(cat("no ", operands.out.dtype, " turn of ", grid.turn));
    launch_spread<kWideRun<Element>>(grid, lanes, sink, first, operands.out, execution);
  });
}

void apply_mask(const detail::Masking& masking, const Operands& operands,
                const Execution& execution) {
  const detail::DefaultFloatEnvironment environment;
  const TensorView<uint8_t> mask(*operands.mask);
  visit_float(operands.out.dtype, [&]<class Element>(Element) {
    const MaskingSink<Element> sink(masking, {.out = operands.out, .input = operands.input});
    if (mask.strides.is_dense()) {
      launch_by_index<kWideRun<Element>>(DenseMask{mask.data, operands.out.size()}, sink,
                                         operands.out, execution);
    } else {
      launch_tile_kernel<false>(IndexLayout<StoredMask, 1>{{mask}}, sink, 0, operands.out,
                                execution);
    }
  });
}

}  // namespace rngcheck::cuda
