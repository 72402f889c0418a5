#include "tools/explain/excerpt.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "tools/explain/by_law.hpp"
#include "tools/explain/extent.hpp"

namespace rngcheck::explain {
namespace {

constexpr int64_t kMostValues = 4096;
// Chance agrees with an excerpt, at any of the offsets that it reaches, once in 2^margin searches.
constexpr double kLeastMargin = 18;
constexpr double kAmpleMargin = 28;

double ample_bits(uint64_t last_offset) {
  return kAmpleMargin + std::log2(static_cast<double>(last_offset) + 1);
}

/// About the most that the probability can be of the op giving this value.
double chance_of(double value, const Law& law, DType dtype) {
  const auto within = [&](double spread) {
    return spacing_at(dtype, std::max(std::abs(value), spread)) / spread;
  };
  return by_law<double>(
      law, [&](Bits) { return std::exp2(-8 * size_of(dtype)); },
      [&](Bernoulli mask) { return value == 0 ? 1 - mask.p : mask.p; },
      [&](Dropout mask) { return value == 0 ? mask.p : 1 - mask.p; },
      [](Randint range) {
        return 1 / (static_cast<double>(range.high) - static_cast<double>(range.low));
      },
      [&](Uniform range) { return within(range.high - range.low); },
      [&](Normal normal) { return within(normal.std); },
      [&](Exponential exponential) { return within(1 / exponential.rate); },
      [&](TruncatedNormal cut) { return within(std::min(cut.std, cut.high - cut.low)); });
}

double evidence_of(double chance) { return chance > 0 && chance < 1 ? -std::log2(chance) : 0; }

}  // namespace

double offsets_within_reach(double bits) { return std::floor(std::exp2(bits - kLeastMargin)); }

Excerpt Excerpt::exact(const Origin& origin, const Array& data, int64_t first,
                       uint64_t last_offset) {
  const Law law = origin.law();
  const int64_t end = std::min(data.size(), first + kMostValues);
  Excerpt excerpt;
  double bits = 0;
  for (int64_t i = first; i < end && bits < ample_bits(last_offset); ++i) {
    excerpt.take(data, i);
    bits += evidence_of(chance_of(data.value(i), law, origin.request.dtype));
  }
  excerpt.reach_ = offsets_within_reach(bits);
  return excerpt;
}

Excerpt Excerpt::scaled(const Array& data, int64_t first, int64_t skipped, uint64_t last_offset) {
  constexpr int64_t kMostScaledValues = 64;
  const int64_t end = std::min(data.size(), first + skipped + kMostScaledValues);
  Excerpt excerpt;
  excerpt.skipped_ = skipped;
  double bits = 0;
  for (int64_t i = first + skipped; i < end && bits < ample_bits(last_offset); ++i) {
    if (!std::isfinite(data.value(i))) break;
    excerpt.take(data, i);
    const auto [least, most] = std::ranges::minmax_element(excerpt.values_);
    excerpt.least_ = least - excerpt.values_.begin();
    excerpt.most_ = most - excerpt.values_.begin();
    const double range = *most - *least;
    // Both the values and the standard values that they come from are rounded.
    const double allowance = rounding_allowance(data.dtype(), std::max(-*least, *most)) +
                             rounding_allowance(data.dtype(), range);
    excerpt.allowance_ = allowance;
    // The two extremes go to fix the scale and the shift.
    bits = (static_cast<double>(excerpt.values_.size()) - 2) * evidence_of(3 * allowance / range);
  }
  excerpt.reach_ = offsets_within_reach(bits);
  return excerpt;
}

bool Excerpt::fails_early(const Array& stream, int64_t at) const {
  if (allowance_) return false;
  const int64_t count = std::min(length(), stream.size() - at);
  for (int64_t i = 0; i < count; ++i) {
    if (stream.bits(at + i) != bits_[i]) return true;
  }
  return false;
}

std::optional<Scaling> Excerpt::match(const Array& stream, int64_t at) const {
  if (!allowance_) return fails_early(stream, at) ? std::nullopt : std::optional(Scaling{});
  const auto standard = [&](size_t i) {
    return stream.value(at + skipped_ + static_cast<int64_t>(i));
  };
  const double lowest = standard(least_);
  const double range = standard(most_) - lowest;
  if (!(range > 0)) return std::nullopt;
  const double scale = (values_[most_] - values_[least_]) / range;
  for (size_t i = 0; i < values_.size(); ++i) {
    const double error = values_[i] - values_[least_] - scale * (standard(i) - lowest);
    if (!(std::abs(error) <= *allowance_)) return std::nullopt;
  }
  return Scaling{scale, values_[least_] - scale * lowest};
}

void Excerpt::take(const Array& data, int64_t index) {
  bits_.push_back(data.bits(index));
  values_.push_back(data.value(index));
}

}  // namespace rngcheck::explain
