#include "contracts/statistics/crossings.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "contracts/calling/guarded_buffer.hpp"
#include "contracts/calling/kept.hpp"
#include "contracts/device/samples.hpp"

namespace rngcheck::contracts {

void Crossings::expect(int64_t crossings) {
  constexpr int64_t kMost = 32;
  if (!pairing_.may_use_gpu || !pairing_.expect) return;
  const int64_t seeds = 2 * std::clamp<int64_t>(crossings, 0, kMost);
  while (std::ssize(coming_) < seeds) coming_.push_back(random_());
  pairing_.expect(std::vector(coming_.begin(), coming_.begin() + seeds));
}

Crossing Crossings::next(With extra) {
  for (size_t seed = 0; seed < 2; ++seed) {
    if (coming_.empty()) coming_.push_back(random_());
    last_seeds_[seed] = coming_.front();
    coming_.pop_front();
    const auto [x, y] = pairing_.draw(last_seeds_[seed]);
    within_one_call_ = x.operand == y.operand;
    if (!is_on_gpu_) {
      const int64_t longest = std::max(x.size(), y.size());
      is_on_gpu_ = may_use_gpu_ && longest >= GuardedBuffer::kLeastOnGpu &&
                   longest <= device::kLongestSample;
    }
    if (extra == With::scores) {
      learn_scores(x, x_);
      if (!within_one_call_) learn_scores(y, y_);
    }
    take(x, x_, seed, extra == With::scores);
    if (!within_one_call_) take(y, y_, seed, extra == With::scores);
  }
  return extra == With::keys_on_host ? fetch_keys() : last();
}

void Crossings::learn_scores(ArrayView pilot, Side& side) const {
  if (side.scorer) return;
  const ScoreTable& table = side.scorer.emplace(pilot).table();
  if (is_on_gpu_.value_or(false)) side.table_on_gpu = device::Buffer(std::span(&table, 1));
}

void Crossings::take(ArrayView array, Side& side, size_t seed, bool with_scores) const {
  const bool is_on_gpu = is_on_gpu_.value_or(false);
  Array fetched;
  if (array.is_on_gpu && !is_on_gpu) array = fetched = fetch(array);
  Sample& sample = side.samples.at(seed);
  if (!is_on_gpu) {
    take_keys(array, sample.keys);
    if (with_scores && side.scorer) side.scorer->score(array, sample.scores);
    return;
  }
  device::Buffer<std::byte> sent;
  if (!array.is_on_gpu) {
    sent = device::Buffer(std::span(array.data, array.bytes));
    array = {*array.operand, sent.data(), true};
  }
  device::Sample& there = sample.on_gpu ? *sample.on_gpu : sample.on_gpu.emplace();
  device::take_keys(array, there.keys);
  if (with_scores) device::take_scores(array, side.table_on_gpu, there.scores);
}

Crossing Crossings::fetch_keys() {
  for (Side* side : {&x_, &y_}) {
    for (Sample& sample : side->samples) {
      if (sample.on_gpu) sample.keys = sample.on_gpu->keys.fetch<Scratch<uint32_t>>();
    }
  }
  return last();
}

Crossing Crossings::last() const {
  const Side& y = within_one_call_ ? x_ : y_;
  return {x_.samples[0], y.samples[0], x_.samples[1], y.samples[1]};
}

}  // namespace rngcheck::contracts
