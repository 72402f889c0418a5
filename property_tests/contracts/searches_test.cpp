// The host's tuned searches against plain ones.
#include <gmock/gmock.h>
#include <kiss_fft.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "contracts/statistics/convolution.hpp"
#include "contracts/statistics/correlation.hpp"
#include "contracts/statistics/dependence.hpp"
#include "contracts/statistics/fingerprints.hpp"
#include "contracts/statistics/runs.hpp"
#include "property_tests/contracts/calibration.hpp"
#include "property_tests/support/property.hpp"

namespace rngcheck::contracts {
namespace {

using rngcheck::testing::between;
using rngcheck::testing::for_all;

Sample sample_of(Random& random, int64_t size, uint64_t values) {
  Sample sample;
  for (int64_t i = 0; i < size; ++i) {
    sample.keys.push_back(static_cast<uint32_t>(random() % values));
    sample.scores.push_back(static_cast<int8_t>(static_cast<int>(random() % 127) - 63));
  }
  return sample;
}

void transform(std::vector<kiss_fft_cpx>& points, bool is_inverse) {
  const std::unique_ptr<kiss_fft_state, void (*)(void*)> plan(
      kiss_fft_alloc(static_cast<int>(points.size()), is_inverse ? 1 : 0, nullptr, nullptr),
      KISS_FFT_FREE);
  kiss_fft(plan.get(), std::vector(points).data(), points.data());
}

TEST(Searches, TheConvolutionIsThatOfKissFftAtEveryLength) {
  Random random(1);
  for (size_t length = 2; length <= kLongestConvolution; length *= 2) {
    std::vector<float> real(length);
    std::vector<float> imaginary(length);
    std::vector<kiss_fft_cpx> points(length);
    for (size_t i = 0; i < length; ++i) {
      real[i] = static_cast<float>(unit(random) - 0.5);
      imaginary[i] = static_cast<float>(unit(random) - 0.5);
      points[i] = {real[i], imaginary[i]};
    }
    convolve_with_itself(real, imaginary);
    transform(points, false);
    const auto n = static_cast<float>(length);
    for (kiss_fft_cpx& z : points) z = {(z.r * z.r - z.i * z.i) / n, 2 * z.r * z.i / n};
    transform(points, true);
    float worst = 0;
    for (size_t i = 0; i < length; ++i)
      worst = std::max(worst, std::hypot(real[i] - points[i].r, imaginary[i] - points[i].i));
    EXPECT_LT(worst, 2e-6 * std::sqrt(n)) << length;
  }
}

TEST(Searches, TheCorrelationIsTheSumOfProductsAtEachLag) {
  for_all(30, [] {
    Random random(*between(0, 1 << 30));
    const int64_t x_size = *between(1, 300);
    const int64_t y_size = *between(1, 300);
    const std::array samples = {sample_of(random, x_size, 2), sample_of(random, y_size, 2),
                                sample_of(random, x_size, 2), sample_of(random, y_size, 2)};
    const auto& [x, y, other_x, other_y] = samples;
    const auto sums = circular_correlation({x, y, other_x, other_y}, *between(1, 600));
    const int64_t length = std::ssize(sums);
    std::vector<double> expected(length);
    for (int64_t i = 0; i < x_size; ++i) {
      for (int64_t j = 0; j < y_size; ++j) {
        expected[(j - i + 512 * length) % length] +=
            (x.scores[i] - other_x.scores[i]) * (y.scores[j] - other_y.scores[j]);
      }
    }
    for (int64_t lag = 0; lag < length; ++lag) RC_ASSERT(std::abs(sums[lag] - expected[lag]) < 2);
  });
}

TEST(Searches, EveryRepeatIsFoundWithItsFirstSource) {
  for_all(30, [] {
    Random random(*between(0, 1 << 30));
    const uint64_t values = uint64_t{1} << *between(1, 9);
    std::array<Fingerprints, 2> prints;
    for (Fingerprints& each : prints) {
      const int64_t size = *between(1, 5000);
      for (int seed = 0; seed < 3; ++seed) each.add(sample_of(random, size, values));
    }
    const bool is_same = *between(0, 1) == 0;
    const Fingerprints& y = prints.at(is_same ? 0 : 1);
    std::map<uint64_t, int64_t> first;
    for (int64_t i = 0; i < std::ssize(prints[0].hashes()); ++i)
      first.try_emplace(prints[0].hashes()[i], i);
    std::vector<Repeat> expected;
    for (int64_t j = 0; j < std::ssize(y.hashes()); ++j) {
      const auto found = first.find(y.hashes()[j]);
      if (found != first.end() && found->first != 0 && (!is_same || found->second != j))
        expected.push_back({found->second, j});
    }
    RC_ASSERT(find_repeats(prints[0], y) == expected);
  });
}

/// What is said of two masks, of which the second has `copied` elements of the first.
std::string verdict_on_masks(int64_t copied, int64_t least_repeats, uint64_t search_seed) {
  std::array<Array, 2> masks;
  const auto draw = [&](uint64_t seed) {
    Random random(seed);
    for (Array& mask : masks)
      mask = filled(4096, [&](int64_t) { return unit(random) < 0.75 ? 1 : 0; });
    for (int64_t i = 0; i < copied; ++i) masks[1].set_bits(100 * i, masks[0].bits(7 * i + 3));
    return std::pair<ArrayView, ArrayView>(masks[0], masks[1]);
  };
  const Pairing pairing{draw, "x", "y", least_repeats};
  return find_dependence(pairing, search_seed, 1e-6, Effort::standard).value_or(Failure{}).seen;
}

TEST(Searches, StoppingEarlyHidesNotEvenTheFewestRepeatsThatCount) {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    EXPECT_THAT(verdict_on_masks(1, 1, seed), ::testing::StartsWith("1 of the 4096"));
    EXPECT_THAT(verdict_on_masks(16, 16, seed), ::testing::StartsWith("16 of the 4096"));
    EXPECT_EQ(verdict_on_masks(0, 1, seed), "");
    EXPECT_EQ(verdict_on_masks(14, 16, seed), "");
  }
}

TEST(Searches, SharedRunsAreCountedOnceEach) {
  for_all(30, [] {
    Random random(*between(0, 1 << 30));
    const int64_t length = *between(1, 7);
    const auto values = static_cast<uint64_t>(std::exp2(14.0 / static_cast<double>(length)));
    const int64_t size = *between(length, 2000);
    std::array<Sample, 4> samples;
    std::array<std::map<std::vector<uint32_t>, int64_t>, 4> runs;
    for (size_t k = 0; k < 4; ++k) {
      const auto first = (samples[k] = sample_of(random, size, values)).keys.begin();
      for (int64_t i = 0; i + length <= size; ++i)
        runs[k].try_emplace({first + i, first + i + length}, i);
    }
    const auto shared = [&](size_t one, size_t other) {
      return std::ranges::count_if(
          runs[one], [&](const auto& run) { return runs[other].contains(run.first); });
    };
    const SharedRuns found = shared_runs({samples[0], samples[1], samples[2], samples[3]}, length);
    RC_ASSERT(found.first_seed == shared(0, 1));
    RC_ASSERT(found.other_seed == shared(2, 3));
    RC_ASSERT(found.across == shared(0, 3) + shared(2, 1));
  });
}

}  // namespace
}  // namespace rngcheck::contracts
