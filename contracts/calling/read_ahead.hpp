#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "contracts/calling/batch.hpp"
#include "contracts/calling/observer.hpp"

namespace rngcheck::contracts {

/// The same few calls under one seed after another. If it is told which seeds come next, it makes
/// their calls in batches where it can. The outputs are the same either way.
class ReadAhead {
 public:
  /// `calls` makes one call of each observer, and any number of the `others`.
  ReadAhead(std::vector<std::shared_ptr<Observer>> observers,
            std::function<void(uint64_t seed)> calls, std::vector<Rig*> others = {});
  /// One call from each seed.
  explicit ReadAhead(const std::shared_ptr<Observer>& observer);

  void expect(std::span<const uint64_t> seeds);
  /// Afterwards each observer shows its output under that seed.
  void go_to(uint64_t seed);

  /// Goes to `count` seeds that come from `seed`. `see` returns how many of the `held` calls it has
  /// dealt with, or 0 to stop.
  void sweep(uint64_t seed, uint64_t count, const std::function<int64_t(uint64_t seed)>& see);
  /// That output of the first observer's rig, from the call that it shows and those made with it
  /// that are still to come.
  std::vector<ArrayView> held(size_t output) const;

 private:
  bool try_batch();

  std::vector<std::shared_ptr<Observer>> observers_;
  std::function<void(uint64_t)> calls_;
  std::vector<Rig*> others_;
  std::deque<uint64_t> expected_;
  std::optional<Batch> batch_;
  /// The seeds of the batch, and how many of them have been shown.
  std::vector<uint64_t> made_;
  int64_t shown_ = 0;
};

/// `count` calls in a row from one seed, made in batches where they can be.
class CallsInARow {
 public:
  CallsInARow(const std::shared_ptr<Observer>& observer, uint64_t seed, int64_t count);

  /// Valid until the next.
  const Array& next();

 private:
  std::shared_ptr<Observer> observer_;
  /// Its "seeds" are the numbers of the calls.
  ReadAhead calls_;
  uint64_t shown_ = 0;
};

}  // namespace rngcheck::contracts
