#include "contracts/calling/read_ahead.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <numeric>
#include <random>
#include <span>
#include <utility>
#include <vector>

#include "contracts/device/memory.hpp"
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
    // Statistics that are only queued still read the last outputs.
    if (observers_.front()->rig.target().handling.judges_on_gpu) device::wait();
    HomeThread::run([&] {
      is_made = try_batch();
      if (!is_made) calls_(seed);
    });
    if (batch_) batch_->fetch_if_short();
  }
  if (!expected_.empty()) expected_.pop_front();
  if (!is_made || !batch_) return;
  for (const auto& observer : observers_) observer->rig.show(*batch_, shown_);
  ++shown_;
}

void ReadAhead::sweep(uint64_t seed, uint64_t count, const std::function<int64_t(uint64_t)>& see) {
  // It is a multiple of most batches' lengths.
  constexpr uint64_t kSeedsAhead = 960;
  std::mt19937_64 random(seed);
  for (std::vector<uint64_t> seeds; count > 0; count -= seeds.size()) {
    seeds.resize(std::min(count, kSeedsAhead));
    std::ranges::generate(seeds, std::ref(random));
    expect(seeds);
    for (int64_t dealt_with = 0; const uint64_t next : seeds) {
      go_to(next);
      if (dealt_with == 0) dealt_with = see(next);
      if (dealt_with-- == 0) return;
    }
  }
}

std::vector<ArrayView> ReadAhead::held(size_t output) const {
  Rig& rig = observers_.front()->rig;
  std::vector<ArrayView> views = {rig.view(output)};
  for (int64_t call = shown_; batch_ && call < std::ssize(made_); ++call)
    views.push_back(batch_->output(rig, output, call));
  return views;
}

bool ReadAhead::try_batch() {
  constexpr int64_t kLeastCalls = 2;
  made_.clear();
  batch_.reset();
  if (std::ssize(expected_) < kLeastCalls) return false;
  std::vector<Rig*> rigs;
  for (const auto& observer : observers_) {
    if (!observer->leaves_its_inputs()) return false;
    rigs.push_back(&observer->rig);
  }
  const int64_t count = std::min(std::ssize(expected_), Batch::capacity(rigs));
  if (count < kLeastCalls) return false;
  try {
    batch_.emplace(rigs, count, observers_.front()->purpose() == Observer::Purpose::support);
  } catch (const TooLittleMemory&) {
    return false;
  }
  std::vector<uint64_t> seeds(expected_.begin(), expected_.begin() + count);
  if (!batch_->fill(others_, [&] { std::ranges::for_each(seeds, std::ref(calls_)); })) {
    batch_.reset();
    return false;
  }
  made_ = std::move(seeds);
  shown_ = 0;
  return true;
}

namespace {

/// Makes the call of that number. After a batch that was lost, it starts over to get there.
std::function<void(uint64_t)> numbered_calls(const std::shared_ptr<Observer>& observer,
                                             uint64_t seed) {
  return [observer, seed, state = std::shared_ptr<State>(),
          made = uint64_t{0}](uint64_t number) mutable {
    if (!state || number < made) {
      state = observer->rig.start(seed);
      made = 0;
    }
    for (; made <= number; ++made) observer->call(*state);
  };
}

}  // namespace

CallsInARow::CallsInARow(const std::shared_ptr<Observer>& observer, uint64_t seed, int64_t count)
    : observer_(observer), calls_({observer}, numbered_calls(observer, seed)) {
  std::vector<uint64_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  calls_.expect(numbers);
}

const Array& CallsInARow::next() {
  calls_.go_to(shown_++);
  return observer_->shown();
}

}  // namespace rngcheck::contracts
