// The operators that read an array: dropout and its gradient, bernoulli with a p for each element,
// and stochastic rounding.
#include <cstdint>
#include <optional>
#include <type_traits>
#include "impl/cuda/portable_kernel.cuh"
#include "impl/shared/portable_rounding.hpp"

namespace rngcheck::cuda {
namespace portable {
namespace {

/// The elements in 16 bytes, but no fewer than a Philox block serves.
template <class Element>
constexpr int kPackSize = std::max<int>(Pack<Element>::kSize, kWordsPerBlock);

template <class Element>
using DrawWords = Draw<detail::BitsTransform, uint32_t, kPackSize<Element>>;

/// For a sink that needs no random numbers.
template <class Element>
struct DrawNothing : DrawWords<Element> {
  using Values = typename DrawWords<Element>::Values;

  template <class BlockAt>
  __device__ Values operator()(const Position& /*start*/, BlockAt /*block_at*/) const {
    return {};
  }
};

template <class Element>
struct CompareWithChances {
  static constexpr int kCount = kPackSize<Element>;
  using Input = Element;

  View<uint8_t> out;
  View<Element> p;

  Access access() const { return std::min(out.access<kCount>(), p.template access<kCount>()); }

  __device__ static uint8_t flag(Element chance, uint32_t word) {
    return detail::BernoulliTransform::of(static_cast<Working<Element>>(chance))(word);
  }

  __device__ void take_pack(int64_t index, const Pack<uint32_t, kCount>& words) const {
    const Pack<Element, kCount> chances = p.template pack<kCount>(index);
    Pack<uint8_t, kCount> flags;
#pragma unroll
    for (int i = 0; i < kCount; ++i) flags.at[i] = flag(chances.at[i], words.at[i]);
    out.pack<kCount>(index) = flags;
  }

  template <Access kAccess>
  __device__ Input load(int64_t index) const {
    return p.template element<kAccess>(index);
  }

  template <Access kAccess>
  __device__ void take(int64_t index, Input chance, uint32_t word) const {
    out.element<kAccess>(index) = flag(chance, word);
  }
};

/// The forward pass writes the mask, if it has one; the backward pass reads it.
template <class Element, bool kForward>
struct ScaleKept {
  static constexpr int kCount = kPackSize<Element>;

  struct Input {
    Element value;
    uint8_t kept;
  };

  View<Element> out;
  View<Element> input;
  View<uint8_t> mask;
  Working<Element> scale;
  detail::BernoulliTransform drops;

  Access access() const {
    return std::min(
        {out.template access<kCount>(), input.template access<kCount>(), mask.access<kCount>()});
  }

  __device__ Element scaled(bool kept, Element value) const {
    return narrowed<Element, false>(
        detail::kept_or_zero(kept, static_cast<Working<Element>>(value), scale));
  }

  __device__ void take_pack(int64_t index, const Pack<uint32_t, kCount>& words) const {
    Pack<Element, kCount> values = input.template pack<kCount>(index);
    Pack<uint8_t, kCount> kept;
    if constexpr (!kForward) kept = mask.pack<kCount>(index);
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      if constexpr (kForward) kept.at[i] = !drops(words.at[i]);
      values.at[i] = scaled(kept.at[i], values.at[i]);
    }
    out.template pack<kCount>(index) = values;
    if (kForward && mask.data != nullptr) mask.pack<kCount>(index) = kept;
  }

  template <Access kAccess>
  __device__ Input load(int64_t index) const {
    return {input.template element<kAccess>(index),
            kForward ? uint8_t{0} : mask.element<kAccess>(index)};
  }

  template <Access kAccess>
  __device__ void take(int64_t index, Input loaded, uint32_t word) const {
    const bool kept = kForward ? !drops(word) : loaded.kept != 0;
    out.template element<kAccess>(index) = scaled(kept, loaded.value);
    if (kForward && mask.data != nullptr) mask.element<kAccess>(index) = kept;
  }
};

/// Both tensors are seen as their bits.
template <DType kDType>
struct RoundByWords {
  static constexpr int kCount = kPackSize<uint16_t>;
  using Input = uint32_t;

  View<uint16_t> out;
  View<uint32_t> input;

  Access access() const { return std::min(out.access<kCount>(), input.access<kCount>()); }

  __device__ void take_pack(int64_t index, const Pack<uint32_t, kCount>& words) const {
    const Pack<uint32_t, kCount> values = input.pack<kCount>(index);
    Pack<uint16_t, kCount> halves;
#pragma unroll
    for (int i = 0; i < kCount; ++i)
      halves.at[i] = detail::rounded_by<kDType>(values.at[i], words.at[i]);
    out.pack<kCount>(index) = halves;
  }

  template <Access kAccess>
  __device__ Input load(int64_t index) const {
    return input.element<kAccess>(index);
  }

  template <Access kAccess>
  __device__ void take(int64_t index, Input value, uint32_t word) const {
    out.element<kAccess>(index) = detail::rounded_by<kDType>(value, word);
  }
};

template <DType kDType>
void launch_rounding(const Tensor& out, const Tensor& input, const Origin& origin,
                     const Execution& execution) {
  launch(DrawWords<uint16_t>{}, RoundByWords<kDType>{View<uint16_t>(out), View<uint32_t>(input)},
         out, origin, execution);
}

template <bool kForward>
void launch_scaling(const Tensor& out, const std::optional<Tensor>& mask, const Tensor& input,
                    const detail::DropoutPlan& plan, const Origin& origin,
                    const Execution& execution) {
  visit_float(out.dtype, [&](auto element) {
    using Element = decltype(element);
    using Drawer = std::conditional_t<kForward, DrawWords<Element>, DrawNothing<Element>>;
    const ScaleKept<Element, kForward> sink{View<Element>(out), View<Element>(input),
                                            mask ? View<uint8_t>(*mask) : View<uint8_t>(),
                                            static_cast<Working<Element>>(plan.scale), plan.drops};
    launch(Drawer{}, sink, out, origin, execution);
  });
}

}  // namespace
}  // namespace portable

void portable_bernoulli(const Tensor& out, const Tensor& p, const Origin& origin,
                        const Execution& execution) {
  using namespace portable;
  visit_float(p.dtype, [&](auto element) {
    using Element = decltype(element);
    launch(DrawWords<Element>{}, CompareWithChances<Element>{View<uint8_t>(out), View<Element>(p)},
           out, origin, execution);
  });
}

void portable_dropout(const Tensor& out, const std::optional<Tensor>& mask, const Tensor& input,
                      const detail::DropoutPlan& plan, const Origin& origin,
                      const Execution& execution) {
  portable::launch_scaling<true>(out, mask, input, plan, origin, execution);
}

void portable_dropout_backward(const Tensor& out, const Tensor& mask, const Tensor& gradient,
                               double scale, const Execution& execution) {
  portable::launch_scaling<false>(out, mask, gradient, {.scale = scale}, {}, execution);
}

void portable_stochastic_round(const Tensor& out, const Tensor& input, const Origin& origin,
                               const Execution& execution) {
  using portable::launch_rounding;
  (out.dtype == DType::f16 ? launch_rounding<DType::f16>
                           : launch_rounding<DType::bf16>)(out, input, origin, execution);
}

}  // namespace rngcheck::cuda
