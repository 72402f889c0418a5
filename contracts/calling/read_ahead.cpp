#include "contracts/calling/read_ahead.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "contracts/support/home_thread.hpp"

namespace rngcheck::contracts {

ReadAhead::ReadAhead(std::vector<std::shared_ptr<Observer>> observers,
                     std::function<void(uint64_t)> calls, std::vector<Rig*> others)
    : observers_(std::move(observers)), calls_(std::move(calls)), others_(std::move(others)) {}

ReadAhead::ReadAhead(const std::shared_ptr<Observer>& observer)
    : ReadAhead({observer},
                [observer](uint64_t seed) { observer->call(*observer->rig.start(seed)); }) {}

void ReadAhead::expect(std::span<const uint64_t> seeds) {
  expected_.assign(seeds.begin(), seeds.end());
}

void ReadAhead::go_to(uint64_t seed) {
  if (!expected_.empty() && expected_.front() != seed) expected_.clear();
  bool is_made = shown_ < std::ssize(made_) && made_[shown_] == seed;
  if (!is_made) {
    HomeThread::run([&] {
      is_made = try_batch();
      if (!is_made) calls_(seed);
    });
  }
  if (!expected_.empty()) expected_.pop_front();
  if (!is_made) return;
  for (size_t i = 0; i < observers_.size(); ++i) observers_[i]->show(batch_->output(i, shown_));
  ++shown_;
}

bool ReadAhead::try_batch() {
  constexpr int64_t kLeastCalls = 3;
  made_.clear();
  if (std::ssize(expected_) < kLeastCalls) return false;
  std::vector<Rig*> rigs;
  for (const auto& observer : observers_) {
    if (!observer->leaves_its_inputs()) return false;
    rigs.push_back(&observer->rig);
  }
  const int64_t count = std::min(std::ssize(expected_), Batch::capacity(rigs));
  if (count < kLeastCalls) return false;
  try {
    batch_.emplace(rigs, count);
  } catch (const TooLittleMemory&) {
    return false;
  }
  std::vector<uint64_t> seeds(expected_.begin(), expected_.begin() + count);
  if (!batch_->fill(others_, [&] { std::ranges::for_each(seeds, std::ref(calls_)); })) return false;
  made_ = std::move(seeds);
  shown_ = 0;
  return true;
}

}  // namespace rngcheck::contracts
