#include "contracts/statistics/correlation.hpp"

#include <kiss_fftr.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

namespace rngcheck::contracts {
namespace {

/// Longer outputs are folded to this length, which stays in cache. That costs a factor of about
/// two in sensitivity at 2^22 elements, and lets a few dozen such sizes be tried.
constexpr int64_t kLongestTransform = int64_t{1} << 20;

kiss_fftr_cfg plan_for(int length, bool inverse) {
  using Plan = std::unique_ptr<kiss_fftr_state, decltype([](void* plan) { kiss_fftr_free(plan); })>;
  // A plan holds scratch space, so threads cannot share one.
  thread_local std::map<std::pair<int, bool>, Plan> plans;
  Plan& plan = plans[{length, inverse}];
  if (!plan) plan.reset(kiss_fftr_alloc(length, inverse ? 1 : 0, nullptr, nullptr));
  if (!plan) throw std::bad_alloc();
  return plan.get();
}

std::vector<kiss_fft_cpx> folded_spectrum(const Sample& one, const Sample& other, int length) {
  std::vector<float> folded(length);
  for (int64_t first = 0; first < one.size(); first += length) {
    const int8_t* const a = &one.scores[first];
    const int8_t* const b = &other.scores[first];
    float* const sums = folded.data();
    const int64_t count = std::min<int64_t>(length, one.size() - first);
    for (int64_t i = 0; i < count; ++i) sums[i] += static_cast<float>(a[i] - b[i]);
  }
  std::vector<kiss_fft_cpx> spectrum(length / 2 + 1);
  kiss_fftr(plan_for(length, false), folded.data(), spectrum.data());
  return spectrum;
}

/// The few bins whose sums are above `threshold` standard deviations, greatest first.
std::vector<int64_t> peaks_of(const std::vector<float>& sums, double threshold) {
  constexpr size_t kMostPeaks = 4;
  const double power = std::inner_product(sums.begin(), sums.end(), sums.begin(), 0.0);
  const double bar = threshold * std::sqrt(power / static_cast<double>(sums.size()));
  std::vector<int64_t> peaks;
  for (int64_t bin = 0; bin < std::ssize(sums); ++bin) {
    if (std::abs(sums[bin]) > bar) peaks.push_back(bin);
  }
  std::ranges::sort(peaks, std::greater{}, [&](int64_t bin) { return std::abs(sums[bin]); });
  peaks.resize(std::min(peaks.size(), kMostPeaks));
  return peaks;
}

}  // namespace

LagCorrelation correlation_at(const Crossing& crossing, int64_t lag) {
  // Sums of this many products of two differences fit in 32 bits.
  constexpr int64_t kBlock = 1 << 16;
  const int64_t begin = std::max<int64_t>(0, -lag);
  const int64_t end = std::min(crossing.x.size(), crossing.y.size() - lag);
  double sum = 0;
  double variance = 0;
  double x_power = 0;
  double y_power = 0;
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
    sum += products;
    x_power += x_squares;
    y_power += y_squares;
    variance += static_cast<double>(product_squares);
  }
  if (variance == 0) return {lag};
  return {lag, sum / std::sqrt(variance), sum / std::sqrt(x_power * y_power)};
}

std::vector<float> circular_correlation(const Crossing& crossing, int64_t span) {
  const auto length =
      static_cast<int>(std::bit_ceil<uint64_t>(std::clamp<int64_t>(span, 4, kLongestTransform)));
  const auto x = folded_spectrum(crossing.x, crossing.other_x, length);
  auto y = crossing.within_one_call() ? x : folded_spectrum(crossing.y, crossing.other_y, length);
  for (size_t i = 0; i < y.size(); ++i) {
    y[i] = {x[i].r * y[i].r + x[i].i * y[i].i, x[i].r * y[i].i - x[i].i * y[i].r};
  }
  std::vector<float> sums(length);
  kiss_fftri(plan_for(length, true), y.data(), sums.data());
  for (float& sum : sums) sum /= static_cast<float>(length);
  if (crossing.within_one_call()) sums[0] = 0;  // Every element matches itself.
  return sums;
}

std::optional<LagCorrelation> suspect_lag(const Crossing& crossing) {
  // Just past a power of two, folding the few extra elements halves the work.
  const int64_t longest = std::max(crossing.x.size(), crossing.y.size());
  const std::vector<float> sums = circular_correlation(crossing, longest - longest / 16);
  const int64_t length = std::ssize(sums);
  // A little above the greatest of that many normal deviates. It only saves time: a suspect
  // proves nothing until it is confirmed.
  const double threshold = std::max(5.5, std::sqrt(2 * std::log(length)) + 0.7);

  std::vector<int64_t> bins = peaks_of(sums, threshold - 1);
  // Bin 0 hides the multiples of the length within one call, and is the likeliest lag between two.
  bins.push_back(0);
  // Where all elements share their noise, no lag stands out from the others.
  if (crossing.within_one_call() && length <= 1 << 16) bins.push_back(1);
  const int64_t least_lag = crossing.within_one_call() ? 1 : 1 - crossing.x.size();
  std::optional<LagCorrelation> best;
  for (const int64_t bin : bins) {
    for (int64_t lag = least_lag + (bin - least_lag + length) % length; lag < crossing.y.size();
         lag += length) {
      const LagCorrelation found = correlation_at(crossing, lag);
      if (std::abs(found.z) > (best ? std::abs(best->z) : threshold)) best = found;
    }
  }
  return best;
}

}  // namespace rngcheck::contracts
