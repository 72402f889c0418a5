#include "contracts/statistics/rare_events.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <vector>

namespace rngcheck::contracts {
namespace {

std::vector<int64_t> changes(const Sample& one, const Sample& other) {
  constexpr size_t kMost = 1024;
  std::vector<int64_t> positions;
  for (int64_t i = 0; i < one.size() && positions.size() < kMost; ++i) {
    if (one.keys[i] != other.keys[i]) positions.push_back(i);
  }
  return positions;
}

}  // namespace

RareEvents::RareEvents(const Crossing& first) : usual_x_(first.x.keys), usual_y_(first.y.keys) {
  add(first);
}

void RareEvents::add(const Crossing& crossing) {
  const std::vector<int64_t> x = changes(crossing.x, crossing.other_x);
  const std::vector<int64_t> y = changes(crossing.y, crossing.other_y);
  in_x_ += std::ssize(x);
  in_y_ += std::ssize(y);
  for (const int64_t i : x) {
    for (const int64_t j : y) {
      if (crossing.within_one_call() && j <= i) continue;
      ++pairs_by_lag_[j - i];
      ++pairs_;
    }
  }
}

int64_t RareEvents::threshold() const {
  const auto lags = static_cast<double>(std::max(usual_x_.size(), usual_y_.size()));
  const double mean = 2 * static_cast<double>(pairs_) / lags;
  int64_t count = 0;
  for (double expected = lags; count < 3 || (expected > 0.1 && count < 64);)
    expected *= mean / static_cast<double>(++count);
  return count;
}

bool RareEvents::is_enough() const { return count() >= std::max<int64_t>(8, 2 * threshold()); }

std::optional<int64_t> RareEvents::suspect_lag() const {
  const auto most =
      std::ranges::max_element(pairs_by_lag_, {}, [](const auto& entry) { return entry.second; });
  if (most == pairs_by_lag_.end() || most->second < threshold()) return std::nullopt;
  return most->first;
}

double RareEvents::evidence(const Crossing& crossing, int64_t lag) const {
  int64_t sum = 0;
  const int64_t end = std::min(crossing.x.size(), crossing.y.size() - lag);
  for (int64_t i = std::max<int64_t>(0, -lag); i < end; ++i) {
    const int64_t j = i + lag;
    sum +=
        (int64_t{crossing.x.keys[i] != usual_x_[i]} - (crossing.other_x.keys[i] != usual_x_[i])) *
        (int64_t{crossing.y.keys[j] != usual_y_[j]} - (crossing.other_y.keys[j] != usual_y_[j]));
  }
  return static_cast<double>(sum);
}

}  // namespace rngcheck::contracts
