#include "contracts/statistics/correlation.hpp"
#include "contracts/device/peaks.hpp"
#include "contracts/statistics/convolution.hpp"
#include "contracts/support/vectorised.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace rngcheck::contracts {
namespace {

/// Longer outputs are folded to this length, which stays in cache. That costs a factor of about
/// two in sensitivity at 2^22 elements, and lets a few dozen such sizes be tried.
constexpr int64_t kLongestTransform = kLongestConvolution;
static_assert(kLongestTransform == device::kTransformLength);

int64_t length_for(int64_t span) {
  return static_cast<int64_t>(
      std::bit_ceil<uint64_t>(std::clamp<int64_t>(span, 4, kLongestTransform)));
}

/// Adds up the differences in score at the positions that are equal modulo the length of `sums`.
RNGCHECK_VECTORISED void fold(const Sample& one, const Sample& other, std::span<float> sums) {
  constexpr int64_t kRun = 2048;
  const int64_t length = std::ssize(sums);
  for (int64_t begin = 0; begin < length; begin += kRun) {
    float* __restrict const run = &sums[begin];
    const int64_t most = std::min(kRun, length - begin);
    std::fill_n(run, most, 0);
    for (int64_t first = begin; first < one.size(); first += length) {
      const int8_t* const a = &one.scores[first];
      const int8_t* const b = &other.scores[first];
      for (int64_t i = 0, count = std::min(most, one.size() - first); i < count; ++i)
        run[i] += static_cast<float>(a[i] - b[i]);
    }
  }
}

/// The bins whose sums are above `threshold` standard deviations.
RNGCHECK_VECTORISED std::vector<Peak> peaks_of(std::span<const float> sums, double threshold) {
  // Sums of their own, or the compiler would have to add in order.
  std::array<double, 16> powers{};
  const size_t lanes = std::min(powers.size(), sums.size());
  for (size_t first = 0; first < sums.size(); first += lanes) {
    for (size_t i = 0; i < lanes; ++i) powers[i] += double{sums[first + i]} * sums[first + i];
  }
  const double power = std::accumulate(powers.begin(), powers.end(), 0.0);
  const auto bar =
      static_cast<float>(threshold * std::sqrt(power / static_cast<double>(sums.size())));
  std::vector<Peak> peaks;
  for (int64_t bin = 0; bin < std::ssize(sums); ++bin) {
    if (std::abs(sums[bin]) > bar) peaks.push_back({bin, sums[bin]});
  }
  return peaks;
}

Sample scores_on_host(const device::Sample& sample) {
  // Its keys only tell its size.
  return {Scratch<uint32_t>(sample.scores.size()), sample.scores.fetch<Scratch<int8_t>>()};
}

std::vector<Peak> peaks_of(const Crossing& crossing, int64_t length, double threshold) {
  const auto on_gpu = crossing.on_gpu();
  if (!on_gpu) return peaks_of(circular_correlation(crossing, length), threshold);
  if (auto peaks = device::correlation_peaks(*on_gpu, length, threshold)) return std::move(*peaks);
  const Sample x = scores_on_host(on_gpu->x);
  const Sample y = scores_on_host(on_gpu->y);
  const Sample other_x = scores_on_host(on_gpu->other_x);
  const Sample other_y = scores_on_host(on_gpu->other_y);
  return peaks_of({x, crossing.within_one_call() ? x : y, other_x, other_y}, length, threshold);
}

/// The few highest, from the top down.
std::vector<int64_t> bins_of(std::vector<Peak> peaks) {
  constexpr size_t kMostPeaks = 4;
  std::ranges::sort(peaks, {},
                    [](const Peak& peak) { return std::pair(-std::abs(peak.sum), peak.bin); });
  std::vector<int64_t> bins(std::min(peaks.size(), kMostPeaks));
  for (size_t i = 0; i < bins.size(); ++i) bins[i] = peaks[i].bin;
  return bins;
}

RNGCHECK_VECTORISED LagSums lag_sums(const Crossing& crossing, int64_t lag) {
  // Sums of this many products of two differences fit in 32 bits.
  constexpr int64_t kBlock = 1 << 16;
  const int64_t begin = std::max<int64_t>(0, -lag);
  const int64_t end = std::min(crossing.x.size(), crossing.y.size() - lag);
  LagSums sums;
  for (int64_t first = begin; first < end; first += kBlock) {
    const int8_t* const x = &crossing.x.scores[first];
    const int8_t* const other_x = &crossing.other_x.scores[first];
    const int8_t* const y = &crossing.y.scores[first + lag];
    const int8_t* const other_y = &crossing.other_y.scores[first + lag];
    int32_t products = 0;
    int32_t x_squares = 0;
    int32_t y_squares = 0;
    uint64_t product_squares = 0;
    for (int64_t i = 0, count = std::min(kBlock, end - first); i < count; ++i) {
      const auto dx = static_cast<int16_t>(x[i] - other_x[i]);
      const auto dy = static_cast<int16_t>(y[i] - other_y[i]);
      const auto product = static_cast<int16_t>(dx * dy);
      products += product;
      x_squares += dx * dx;
      y_squares += dy * dy;
      product_squares += static_cast<uint32_t>(product * product);
    }
    sums.products += products;
    sums.product_squares += static_cast<int64_t>(product_squares);
    sums.x_squares += x_squares;
    sums.y_squares += y_squares;
  }
  return sums;
}

LagCorrelation correlation_from(const LagSums& sums, int64_t lag) {
  if (sums.product_squares == 0) return {lag};
  const auto sum = static_cast<double>(sums.products);
  return {
      lag, sum / std::sqrt(static_cast<double>(sums.product_squares)),
      sum / std::sqrt(static_cast<double>(sums.x_squares) * static_cast<double>(sums.y_squares))};
}

std::vector<LagCorrelation> correlations_at(const Crossing& crossing,
                                            const std::vector<int64_t>& lags) {
  std::vector<LagSums> sums(lags.size());
  if (const auto on_gpu = crossing.on_gpu()) {
    sums = device::lag_sums(*on_gpu, lags);
  } else {
    std::ranges::transform(lags, sums.begin(),
                           [&](int64_t lag) { return lag_sums(crossing, lag); });
  }
  std::vector<LagCorrelation> correlations(lags.size());
  std::ranges::transform(sums, lags, correlations.begin(), correlation_from);
  return correlations;
}

}  // namespace

LagCorrelation correlation_at(const Crossing& crossing, int64_t lag) {
  return correlations_at(crossing, {lag}).front();
}

Scratch<float> circular_correlation(const Crossing& crossing, int64_t span) {
  // With x backwards, the imaginary part of (x + iy) convolved with itself is twice the
  // correlation.
  Scratch<float> x(length_for(span));
  Scratch<float> sums(x.size());
  fold(crossing.x, crossing.other_x, x);
  fold(crossing.y, crossing.other_y, sums);
  std::reverse(x.begin() + 1, x.end());
  for (float& value : x) value /= 2;
  convolve_with_itself(x, sums);
  if (crossing.within_one_call()) sums[0] = 0;  // Every element matches itself.
  return sums;
}

std::optional<LagCorrelation> suspect_lag(const Crossing& crossing) {
  // Just past a power of two, folding the few extra elements halves the work.
  const int64_t longest = std::max(crossing.x.size(), crossing.y.size());
  const int64_t length = length_for(longest - longest / 16);
  // A little above the greatest of that many normal deviates. It only saves time: a suspect
  // proves nothing until it is confirmed.
  const double threshold = std::max(5.5, std::sqrt(2 * std::log(length)) + 0.7);

  std::vector<int64_t> bins = bins_of(peaks_of(crossing, length, threshold - 1));
  // Bin 0 hides the multiples of the length within one call, and is the likeliest lag between two.
  bins.push_back(0);
  // Where all elements share their noise, no lag stands out from the others.
  if (crossing.within_one_call() && length <= 1 << 16) bins.push_back(1);
  const int64_t least_lag = crossing.within_one_call() ? 1 : 1 - crossing.x.size();
  std::vector<int64_t> lags;
  for (const int64_t bin : bins) {
    for (int64_t lag = least_lag + (bin - least_lag + length) % length; lag < crossing.y.size();
         lag += length)
      lags.push_back(lag);
  }
  std::optional<LagCorrelation> best;
  for (const LagCorrelation& found : correlations_at(crossing, lags)) {
    if (std::abs(found.z) > (best ? std::abs(best->z) : threshold)) best = found;
  }
  return best;
}

}  // namespace rngcheck::contracts
