#include "impl/reference/cuda_maths.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numbers>

#include "impl/reference/horner.hpp"
#include "impl/reference/sfu.hpp"

namespace rngcheck::reference {
namespace {

template <class Real>
struct Split {
  Real significand;
  Real exponent;
};

/// With the significand from `least`, given by its bits, up to twice that.
template <class Real, class Bits>
Split<Real> split(Real x, Bits least) {
  constexpr int kFractionBits = std::numeric_limits<Real>::digits - 1;
  const Bits exponent = (std::bit_cast<Bits>(x) - least) >> kFractionBits;
  return {std::bit_cast<Real>(std::bit_cast<Bits>(x) - (exponent << kFractionBits)),
          static_cast<Real>(exponent)};
}

/// One cubic step from the hardware's estimate.
double refined_reciprocal(double x) {
  const double estimate = sfu_reciprocal(x);
  const double error = std::fma(-x, estimate, 1.0);
  return std::fma(std::fma(error, error, error), estimate, estimate);
}

}  // namespace

float cuda_log(float x) {
  const auto [significand, exponent] = split(x, std::bit_cast<int32_t>(2.0F / 3));
  const float f = significand - 1;
  const float series =
      fused_horner(f, {-0x1.0aa04ep-3, 0x1.2073ecp-3, -0x1.f19b98p-4, 0x1.1e52aap-3, -0x1.55b172p-3,
                       0x1.99da16p-3, -0x1.fffe44p-3, 0x1.5554f0p-2, -0.5});
  return std::fma(exponent, std::numbers::ln2_v<float>, std::fma(f * series, f, f));
}

double cuda_log(double x) {
  constexpr double kLn2Tail = 0x1.abc9e3b39803fp-56;
  const auto [significand, exponent] = split(x, std::bit_cast<int64_t>(0x1.6a09fp-1));

  // The logarithm is 2 atanh(q / 2), where q = 2 (m - 1) / (m + 1) is kept in two parts.
  const double f = significand - 1;
  const double reciprocal = refined_reciprocal(significand + 1);
  const double q = std::fma(f, reciprocal, f * reciprocal);
  const double q_tail = reciprocal * std::fma(-q, f, 2 * (f - q));
  const double series =
      fused_horner(q * q, {0x1.1380b3ae80f1ep-20, 0x1.0ee258b7a8b04p-18, 0x1.3b2669f02676fp-16,
                           0x1.745cba9ab0956p-14, 0x1.c71c72d1b5154p-12, 0x1.24924923be72dp-9,
                           0x1.999999999a3c4p-7, 0x1.5555555555554p-4});
  const double tail = std::fma(q * q * series, q, q_tail);

  const double head = std::fma(exponent, std::numbers::ln2, q);
  const double head_error = std::fma(-exponent, std::numbers::ln2, head) - q;
  return head + std::fma(exponent, kLn2Tail, tail - head_error);
}

float cuda_fast_log(float x) { return sfu_log2(x) * std::numbers::ln2_v<float>; }

float cuda_cos(float angle) {
  const float quarters = std::rint(angle * 0x1.45f306p-1F);
  float x = angle;
  for (const float part_of_quarter : {0x1.921fb4p+0F, 0x1.4442d0p-24F, 0x1.84698ap-48F}) {
    x = std::fma(-quarters, part_of_quarter, x);
  }
  const float square = x * x;
  const int quadrant = static_cast<int>(quarters) % 4;
  const float value =
      quadrant % 2 == 0
          ? fused_horner(square, {0x1.9758p-16, -0x1.6c0fdap-10, 0x1.555576p-5, -0x1.fffffep-2, 1})
          : std::fma(fused_horner(square, {-0x1.9a82a6p-13, 0x1.110bc8p-7, -0x1.55555p-3}),
                     square * x, x);
  return quadrant == 1 || quadrant == 2 ? -value : value;
}

std::array<double, 2> cuda_sincospi(double half_turns) {
  constexpr double kPiTail = 0x1.1a62633145c07p-53;
  const double quarters = std::rint(2 * half_turns);
  const double rest = half_turns - quarters / 2;
  const double x = std::fma(rest, std::numbers::pi, rest * kPiTail);
  const double cosine = fused_horner(
      x * x, {-0x1.8ff8320fd8164p-37, 0x1.1eea7c1ef8528p-29, -0x1.27e4f8e06e6d9p-22,
              0x1.a01a019ddbce9p-16, -0x1.6c16c16c15d47p-10, 0x1.5555555555551p-5, -0.5, 1});
  const double series =
      fused_horner(x * x, {0x1.5db65f9785ebap-33, -0x1.ae5f12cb0d246p-26, 0x1.71de369ace392p-19,
                           -0x1.a01a019db62a1p-13, 0x1.1111111110818p-7, -0x1.5555555555554p-3, 0});
  const double sine = std::fma(series, x, x);
  // Subtracting keeps each zero positive.
  const std::array<double, 4> cycle = {sine, cosine, 0 - sine, -cosine};
  const auto quadrant = static_cast<size_t>(quarters);
  return {cycle[quadrant % 4], cycle[(quadrant + 1) % 4]};
}

}  // namespace rngcheck::reference
