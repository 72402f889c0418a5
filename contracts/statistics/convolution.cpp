// The sequence is a polynomial, to be squared modulo t^n - 1. Modulo t^n - w^2 that comes apart
// into two squarings of half the length, modulo t^(n/2) - w and t^(n/2) + w. Unlike an FFT, this
// needs no reordering and only one root for a whole loop, so all of it is vectorised.
#include "contracts/statistics/convolution.hpp"

#include <array>
#include <bit>
#include <complex>
#include <cstdint>
#include <numbers>
#include <span>
#include <vector>

#include "contracts/support/vectorised.hpp"

namespace rngcheck::contracts {
namespace {

using Root = std::complex<float>;

/// One vector. Parts so short are squared term by term.
constexpr int64_t kLeaf = 16;

/// Part k is taken modulo t^n - roots[k]^2, and its halves are the parts 2k and 2k + 1.
const std::vector<Root>& roots() {
  static const std::vector<Root> all = [] {
    std::vector<Root> made(kLongestConvolution / kLeaf);
    for (int64_t part = 0; part < std::ssize(made); ++part) {
      double angle = 0;
      double step = std::numbers::pi / 2;
      for (int64_t bits = part; bits != 0; bits /= 2, step /= 2)
        angle += static_cast<double>(bits % 2) * step;
      made[part] = Root(std::polar(1.0, angle));
    }
    return made;
  }();
  return all;
}

/// Modulo t^n - root^2, and times `scale`.
[[gnu::always_inline]] inline void square_directly(float* real, float* imaginary, int64_t n,
                                                   Root root, float scale) {
  const float wrap_real = root.real() * root.real() - root.imag() * root.imag();
  const float wrap_imaginary = 2 * root.real() * root.imag();
  // The terms that have wrapped around, and then the others.
  std::array<float, 2 * kLeaf> terms_real;
  std::array<float, 2 * kLeaf> terms_imaginary;
  for (int64_t i = 0; i < n; ++i) {
    terms_real[i] = real[i] * wrap_real - imaginary[i] * wrap_imaginary;
    terms_imaginary[i] = real[i] * wrap_imaginary + imaginary[i] * wrap_real;
    terms_real[n + i] = real[i];
    terms_imaginary[n + i] = imaginary[i];
  }
  std::array<float, kLeaf> sums_real{};
  std::array<float, kLeaf> sums_imaginary{};
  for (int64_t power = 0; power < n; ++power) {
    const float a = terms_real[n + power];
    const float b = terms_imaginary[n + power];
#pragma GCC unroll 1
    for (int64_t i = 0; i < n; ++i) {
      sums_real[i] += a * terms_real[n - power + i] - b * terms_imaginary[n - power + i];
      sums_imaginary[i] += a * terms_imaginary[n - power + i] + b * terms_real[n - power + i];
    }
  }
  for (int64_t i = 0; i < n; ++i) real[i] = scale * sums_real[i];
  for (int64_t i = 0; i < n; ++i) imaginary[i] = scale * sums_imaginary[i];
}

[[gnu::always_inline]] inline void split(float* __restrict low_real,
                                         float* __restrict low_imaginary,
                                         float* __restrict high_real,
                                         float* __restrict high_imaginary, int64_t half,
                                         Root root) {
  for (int64_t i = 0; i < half / kLeaf * kLeaf; ++i) {
    const float real = high_real[i] * root.real() - high_imaginary[i] * root.imag();
    const float imaginary = high_real[i] * root.imag() + high_imaginary[i] * root.real();
    high_real[i] = low_real[i] - real;
    high_imaginary[i] = low_imaginary[i] - imaginary;
    low_real[i] += real;
    low_imaginary[i] += imaginary;
  }
}

/// Undoes `split`, but for a factor of 2.
[[gnu::always_inline]] inline void unite(float* __restrict low_real,
                                         float* __restrict low_imaginary,
                                         float* __restrict high_real,
                                         float* __restrict high_imaginary, int64_t half,
                                         Root root) {
  for (int64_t i = 0; i < half / kLeaf * kLeaf; ++i) {
    const float real = low_real[i] - high_real[i];
    const float imaginary = low_imaginary[i] - high_imaginary[i];
    low_real[i] += high_real[i];
    low_imaginary[i] += high_imaginary[i];
    high_real[i] = real * root.real() + imaginary * root.imag();
    high_imaginary[i] = imaginary * root.real() - real * root.imag();
  }
}

/// Depth first, so that most of the work stays in the cache. `n` is at least kLeaf.
RNGCHECK_VECTORISED void square(float* real, float* imaginary, int64_t n, const Root* all_roots) {
  const int64_t leaves = n / kLeaf;
  for (int64_t leaf = 0; leaf < leaves; ++leaf) {
    const int64_t first = leaf * kLeaf;
    // The parts that start here, from the longest down; afterwards those that end here.
    for (int64_t size = leaf == 0 ? leaves : leaf & -leaf; size > 1; size /= 2) {
      const int64_t middle = first + size / 2 * kLeaf;
      split(real + first, imaginary + first, real + middle, imaginary + middle, middle - first,
            all_roots[leaf >> std::countr_zero<uint64_t>(size)]);
    }
    square_directly(real + first, imaginary + first, kLeaf, all_roots[leaf],
                    1 / static_cast<float>(leaves));
    for (int64_t size = 2; ((leaf + 1) & (size - 1)) == 0; size *= 2) {
      const int64_t start = first - (size - 1) * kLeaf;
      const int64_t middle = start + size / 2 * kLeaf;
      unite(real + start, imaginary + start, real + middle, imaginary + middle, middle - start,
            all_roots[leaf >> std::countr_zero<uint64_t>(size)]);
    }
  }
}

}  // namespace

void convolve_with_itself(std::span<float> real, std::span<float> imaginary) {
  const int64_t n = std::ssize(real);
  if (n < kLeaf) return square_directly(real.data(), imaginary.data(), n, 1, 1);
  square(real.data(), imaginary.data(), n, roots().data());
}

}  // namespace rngcheck::contracts
