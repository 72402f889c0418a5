// docs/profiles/torch-cpu.md
#include <cmath>
#include <cstdint>
#include <numbers>
#include <variant>

#include "impl/base/cpu_maths_constants.hpp"
#include "impl/cuda/twister_kernel.cuh"

namespace rngcheck::cuda {
namespace twister {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;

__device__ uint64_t long_word(const uint32_t* words) { return uint64_t{words[0]} << 32 | words[1]; }

/// The words of a unit for this type.
template <class Element>
using UnitWords = Takes<uint32_t, sizeof(Element) == 8 ? 2 : 1>;

template <class Element>
__device__ Working<Element> unit(const uint32_t* words) {
  if constexpr (sizeof(Element) == 8) {
    return static_cast<double>(long_word(words) % (uint64_t{1} << 53)) * 0x1p-53;
  } else {
    constexpr int kDigits = sizeof(Element) == 4 ? 24 : std::is_same_v<Element, __half> ? 11 : 8;
    return static_cast<float>(words[0] % (1 << kDigits)) / (1 << kDigits);
  }
}

template <class Element>
__device__ Working<Element> rounded(double value) {
  return static_cast<Working<Element>>(narrowed<Element>(value));
}

/// `Drawn` is the type that it works in.
template <class Element, class Drawn>
struct Uniform : UnitWords<Element> {
  detail::TorchUniform range;

  __device__ Element operator()(const uint32_t* words) const {
    const auto low = rounded<Drawn>(range.low);
    const auto span = rounded<Drawn>(rounded<Drawn>(range.high) - low);
    const auto value = static_cast<Element>(fma(unit<Drawn>(words), span, low));
    const bool folds =
        range.is_corrected && rounded<Element>(range.high) == Working<Element>(value);
    return folds ? narrowed<Element>(range.low) : value;
  }
};

template <size_t kCount>
__device__ float fused_series(float x, std::array<double, kCount> coefficients) {
  float sum = 0;
  for (const double coefficient : coefficients) sum = fmaf(sum, x, static_cast<float>(coefficient));
  return sum;
}

__device__ float cephes_log(float value) {
  using namespace detail::cephes;
  constexpr auto kSeries = kLog;
  int power = 0;
  const float fraction = frexpf(value, &power);
  const bool is_low = fraction < kRootOfHalf;
  const float x = fraction - 1 + (is_low ? fraction : 0);
  const auto twos = static_cast<float>(power - (is_low ? 1 : 0));
  const float rest = fmaf(fused_series(x, kSeries) * x, x * x, twos * kLn2Tail);
  return fmaf(twos, kLn2Head, x + fmaf(x * x, -0.5F, rest));
}

__device__ float cephes_wave(float angle, bool is_sine) {
  using namespace detail::cephes;
  constexpr auto kPieces = kEighthOfTurn;
  constexpr auto kOdd = kSine;
  constexpr auto kEven = kCosine;
  const int quarters = (static_cast<int>(angle * kFourOverPi) + 1) / 2;
  for (const float piece : kPieces) angle = fmaf(static_cast<float>(2 * quarters), -piece, angle);
  const float square = angle * angle;
  const int quadrant = quarters + (is_sine ? 0 : 1);
  const float wave = quadrant % 2 == 0
                         ? fmaf(fused_series(square, kOdd) * square, angle, angle)
                         : fmaf(fused_series(square, kEven) * square, square, -0.5F * square) + 1;
  return quadrant % 4 < 2 ? wave : -wave;
}

__device__ double wave(double angle, bool is_sine) { return is_sine ? sin(angle) : cos(angle); }

/// A thread draws one unit, and gets the other of its pair from the thread 8 away.
template <class Element, class Drawn>
struct GroupedNormal : UnitWords<Element> {
  detail::TorchGroupedNormal law;

  __device__ Element operator()(const uint32_t* words) const {
    const bool is_sine = (threadIdx.x & 8) != 0;
    const auto own = unit<Drawn>(words);
    const auto other = __shfl_xor_sync(~0U, own, 8);
    const auto first = is_sine ? other : own;
    const auto second = is_sine ? own : other;
    const auto mean = rounded<Drawn>(law.mean);
    const auto deviation = rounded<Drawn>(law.std);
    if constexpr (sizeof(Drawn) == 8) {
      return fma(sqrt(-2 * log(1 - first)) * wave(kTurn * second, is_sine), deviation, mean);
    } else if constexpr (sizeof(Drawn) == 4) {
      const float z = sqrtf(-2 * cephes_log(1 - first)) *
                      cephes_wave(static_cast<float>(kTurn) * second, is_sine);
      return static_cast<Element>(fmaf(z, deviation, mean));
    } else {
      const float radius = rounded<Drawn>(sqrtf(-2 * rounded<Drawn>(log(1.0 - first))));
      const float angle = rounded<Drawn>(kTurn * second);
      const float z = rounded<Drawn>(radius * rounded<Drawn>(wave(angle, is_sine)));
      return narrowed<Element>(double{rounded<Drawn>(z * deviation)} + mean);
    }
  }
};

template <class Element>
struct PairedNormal : UnitWords<double> {
  detail::TorchPairedNormal law;

  __device__ Element operator()(const uint32_t* words) const {
    const bool is_sine = threadIdx.x % 2 != 0;
    const double own = unit<double>(words);
    const double other = __shfl_xor_sync(~0U, own, 1);
    const double radius = sqrt(-2 * log1p(is_sine ? -own : -other));
    return narrowed<Element>(
        fma(radius * wave(kTurn * (is_sine ? other : own), is_sine), law.std, law.mean));
  }
};

template <class Element>
struct Constant : Takes<uint32_t, 1> {
  double value;

  __device__ Element operator()(const uint32_t* /*words*/) const {
    return narrowed<Element>(value);
  }
};

template <class Element, int kWords>
struct Remainder : Takes<uint32_t, kWords> {
  detail::Remainder rule;

  __device__ Element operator()(const uint32_t* words) const {
    return rule.low + (kWords == 2 ? long_word(words) : words[0]) % rule.range;
  }
};

/// The block works out a round's partners, and one thread makes the swaps in order.
template <class Element, int kWords>
struct Swaps : Takes<uint32_t, kWords> {
  static constexpr bool kInsideOut = kWords == 2;

  TensorView<Element> out;
  int64_t n;

  __device__ int operator()(const uint32_t* words, Round round) const {
    __shared__ int64_t partners[kThreads];
    if (round.first == 0) {
      for (int64_t i = threadIdx.x; i < n; i += kThreads) out[i] = static_cast<Element>(i);
    }
    if (const int64_t i = round.first + threadIdx.x; i < n)
      partners[threadIdx.x] = kInsideOut ? long_word(words) % (i + 1) : i + words[0] % (n - i);
    __syncthreads();
    for (int step = 0; threadIdx.x == 0 && step < kThreads && step < round.left; ++step) {
      const Element own = out[round.first + step];
      out[round.first + step] = out[partners[step]];
      out[partners[step]] = own;
    }
    __syncthreads();
    return kThreads;
  }
};

struct Filler {
  const TwisterShare<uint32_t>& share;
  const Tensor& out;
  const Execution& execution;

  void fill(const auto& rule) const { fill_by<1>(std::span(&share, 1), rule, out, execution); }

  template <template <class, class> class Rule, class Setting>
  void fill_floats(const Setting& setting) const {
    visit_float(out.dtype, [&]<class Element>(Element) {
      if (setting.is_corrected) return fill(Rule<Element, Working<Element>>{{}, setting});
      fill(Rule<Element, Element>{{}, setting});
    });
  }

  void visit_integer(const auto& visit) const {
    size_of(out.dtype) == 4 ? visit(uint32_t{}) : visit(uint64_t{});
  }

  void operator()(detail::RawWords /*words*/) const { fill(RawWords<uint32_t>{}); }
  void operator()(detail::TorchUniform range) const { fill_floats<Uniform>(range); }
  void operator()(detail::TorchGroupedNormal law) const { fill_floats<GroupedNormal>(law); }

  void operator()(detail::TorchPairedNormal law) const {
    visit_float(out.dtype, [&]<class Element>(Element) { fill(PairedNormal<Element>{{}, law}); });
  }

  void operator()(detail::TorchSpareNormal spare) const {
    visit_float(out.dtype,
                [&]<class Element>(Element) { fill(Constant<Element>{{}, spare.value}); });
  }

  void operator()(detail::Remainder rule) const {
    visit_integer([&]<class Element>(Element) {
      rule.two_words ? fill(Remainder<Element, 2>{{}, rule})
                     : fill(Remainder<Element, 1>{{}, rule});
    });
  }

  void operator()(detail::TorchSwaps /*swaps*/) const {
    visit_integer([&]<class Element>(Element) {
      const auto run = [&](const auto& swaps) {
        launch<1>(std::span(&share, 1), swaps, out.device, execution);
      };
      const TensorView<Element> output(out);
      share.count < detail::TorchSwaps::kLeastInsideOut
          ? run(Swaps<Element, 1>{{}, output, share.count})
          : run(Swaps<Element, 2>{{}, output, share.count});
    });
  }
};

}  // namespace
}  // namespace twister

void fill_torch_cpu(const TwisterShare<uint32_t>& share, const detail::TorchCpuTransform& transform,
                    const Tensor& out, const Execution& execution) {
  std::visit(twister::Filler{share, out, execution}, transform);
}

}  // namespace rngcheck::cuda
