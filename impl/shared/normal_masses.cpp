#include "impl/shared/normal_masses.hpp"
#include <cmath>
#include <cstdlib>
#include <numbers>

namespace rngcheck::detail {
namespace {

constexpr double kInverseRootTwoPi = 0x1.9884533d43651p-2;
constexpr int kExpTerms = 14;
constexpr int kSeriesTerms = 16;
constexpr int kFractionTerms = 400;
/// The series serves below this many sigmas, and the continued fraction from there on.
constexpr double kSeriesEnd = 1;
/// The tail from here on is too small to move any output.
constexpr double kTailEnd = 37;

double exponential(double x) {
  const int octaves = static_cast<int>(std::rint(x * std::numbers::log2e));
  const double remainder = std::fma(octaves, -std::numbers::ln2, x);
  double sum = 1;
  for (int term = kExpTerms; term > 0; --term) sum = std::fma(remainder / term, sum, 1);
  return std::scalbn(sum, octaves);
}

/// The two parts of one half of the distribution: up to a distance from the mean, and beyond it.
struct Split {
  double inner;
  double outer;
};

Split split_at(double distance) {
  if (distance >= kTailEnd) return {0.5, 0};
  const double square = distance * distance;
  const double height = kInverseRootTwoPi * exponential(-0.5 * square);
  if (distance < kSeriesEnd) {
    double sum = 1;
    for (int odd = 2 * kSeriesTerms + 1; odd > 1; odd -= 2) sum = std::fma(square / odd, sum, 1);
    const double inner = distance * sum * height;
    return {inner, 0.5 - inner};
  }
  double denominator = distance;
  for (int term = kFractionTerms; term > 0; --term) denominator = term / denominator + distance;
  const double outer = height / denominator;
  return {0.5 - outer, outer};
}

}  // namespace

IntervalQuantile interval_quantile(double a, double b) {
  const Split start = split_at(std::abs(a));
  const Split end = split_at(std::abs(b));
  const double from_centre = std::copysign(start.inner, a);
  // Of the two ways to get the mass inside, take the one that subtracts the smaller numbers.
  double inside = std::copysign(end.inner, b) - from_centre;
  if (a >= kSeriesEnd) inside = start.outer - end.outer;
  if (b <= -kSeriesEnd) inside = end.outer - start.outer;
  return {.below = a < 0 ? start.outer : 0.5 + start.inner,
          .inside = inside,
          .above = b > 0 ? end.outer : 0.5 + end.inner,
          .from_centre = from_centre};
}

}  // namespace rngcheck::detail
