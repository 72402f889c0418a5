#include "impl/reference/indexed.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

#include "impl/reference/cuda_maths.hpp"
#include "impl/reference/elements.hpp"
#include "impl/reference/fill_by_rule.hpp"
#include "impl/reference/minstd.hpp"
#include "impl/reference/philox.hpp"
#include "impl/reference/sfu.hpp"
#include "impl/reference/threefry.hpp"

namespace rngcheck::reference {
namespace {

/// [0, 1)
float triton_unit(uint32_t word) {
  const uint32_t magnitude = word >> 31 == 0 ? word : ~word;
  return static_cast<float>(magnitude) * detail::kTritonUnitStep;
}

/// For `y` in [0, 2]. Newton's method on log(erfc), which descends to the root from this start.
double inverse_erfc(double y) {
  if (y > 1) return -inverse_erfc(2 - y);
  double x = std::sqrt(-std::log(y));
  bool settled = y == 0;
  while (!settled) {
    const double tail = std::erfc(x);
    const double step =
        std::log(y / tail) * tail / (2 * std::numbers::inv_sqrtpi * std::exp(-x * x));
    x -= step;
    settled = !(step > 1e-9);
  }
  return x;
}

/// The bits of one element under each transform.
template <class Real>
struct IndexedElement {
  uint64_t seed;
  DType dtype;
  uint64_t index;

  uint64_t operator()(const detail::TritonBits& /*bits*/) const {
    return philox_block(seed, 0, index)[0];
  }

  uint64_t operator()(const detail::TritonUniform& uniform) const {
    const Real u = triton_unit(philox_block(seed, 0, index)[0]);
    return bits_of(dtype, std::fma(u, Real(uniform.span), Real(uniform.low)));
  }

  uint64_t operator()(const detail::TritonNormal& normal) const {
    const Block words = philox_block(seed, 0, index);
    const float u = std::max(triton_unit(words[0]), detail::kTritonLeastUnit);
    const float radius = sfu_sqrt(-2 * cuda_log(u));
    const Real z = radius * cuda_cos(detail::kTritonFullTurn * triton_unit(words[1]));
    return bits_of(dtype, std::fma(z, Real(normal.std), Real(normal.mean)));
  }

  /// As many random bits as `width`, which is 8, 16, 32 or 64.
  uint64_t jax_bits(int width) const {
    const auto halves = [](uint64_t value) {
      return std::array{static_cast<uint32_t>(value >> 32), static_cast<uint32_t>(value)};
    };
    const auto [high, low] = threefry2x32(halves(index), halves(seed));
    return width == 64 ? uint64_t{high} << 32 | low : (high ^ low) % (uint64_t{1} << width);
  }

  uint64_t operator()(const detail::JaxBits& /*bits*/) const {
    return jax_bits(8 * size_of(dtype));
  }

  uint64_t operator()(const detail::JaxUniform& uniform) const {
    // The top bits become the fraction of a number in [1, 2).
    const int fraction_bits = -std::ilogb(spacing_at(dtype, 1));
    const int width = dtype == DType::bf16 ? 8 : 8 * size_of(dtype);
    const uint64_t fraction = jax_bits(width) >> (width - fraction_bits);
    const auto u = Real(value_of(dtype, bits_of(dtype, 1) | fraction) - 1);
    if (!uniform.is_fused) {
      const auto product = Real(value_of(dtype, bits_of(dtype, u * Real(uniform.span))));
      return bits_of(dtype, product + Real(uniform.low));
    }
    return bits_of(dtype, std::fma(u, Real(uniform.span), Real(uniform.low)));
  }

  /// From 0 to kMinstdMost.
  uint32_t minstd_draw() const {
    return minstd(static_cast<uint32_t>(seed), static_cast<uint32_t>(index)) - 1;
  }
  static constexpr uint32_t kMinstdMost = detail::kMinstdModulus - 2;

  /// [0, 1), or [0, 1] in f32.
  Real minstd_unit() const { return Real(minstd_draw()) / (Real(kMinstdMost) + 1); }

  uint64_t operator()(const detail::MinstdUniform& uniform) const {
    return bits_of(dtype, std::fma(minstd_unit(), Real(uniform.span), Real(uniform.low)));
  }

  uint64_t operator()(const detail::MinstdNormal& normal) const {
    constexpr auto kStep = Real(1.0 / kMinstdMost);
    const uint32_t draw = minstd_draw();
    const bool upper = draw > kMinstdMost / 2;
    const Real tail = std::fma(Real(upper ? kMinstdMost - draw : draw), kStep, kStep / 2);
    const Real slope = Real(normal.std) * (upper ? 1 : -1) * std::numbers::sqrt2_v<Real>;
    return bits_of(dtype, std::fma(slope, Real(inverse_erfc(2 * tail)), Real(normal.mean)));
  }

  uint64_t operator()(const detail::MinstdTruncatedNormal& normal) const {
    const Real u = std::max(minstd_unit(), std::numeric_limits<Real>::min());
    const Real cdf = std::fma(Real(normal.cdf_span), u, Real(normal.cdf_low));
    // The inverse error function works in f32 for every dtype.
    const double erf = static_cast<float>(2 * cdf - 1);
    const double z = std::numbers::sqrt2 * static_cast<float>(inverse_erfc(1 - erf));
    const double value = Real(std::fma(z, normal.std, normal.mean));
    return bits_of(dtype, std::clamp(value, normal.low, normal.high));
  }
};

}  // namespace

void indexed_fill(uint64_t seed, const detail::IndexedTransform& transform, uint64_t first,
                  const Tensor& out) {
  fill_by_rule<IndexedElement>(seed, transform, first, out);
}

}  // namespace rngcheck::reference
