#include "contracts/statistics/runs.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <utility>

#include "contracts/support/mix.hpp"
#include "contracts/support/vectorised.hpp"

namespace rngcheck::contracts {
namespace {

constexpr uint64_t kBase = RunSelection::kBase;
/// Runs of up to this many keys are hashed side by side. Longer ones have to roll.
constexpr int64_t kShortRun = 4;

/// `weights` are 0 past the length, but there is a key for each.
RNGCHECK_VECTORISED void hash_short_runs(const uint32_t* keys,
                                         const std::array<uint64_t, kShortRun>& weights,
                                         uint64_t greatest, std::span<uint64_t> hashes,
                                         uint8_t* __restrict is_low) {
  const auto [a, b, c, d] = weights;
  uint64_t* __restrict const to = hashes.data();
  for (size_t i = 0; i < hashes.size(); ++i) {
    to[i] = kBase + keys[i] * a + keys[i + 1] * b + keys[i + 2] * c + keys[i + 3] * d;
    is_low[i] = to[i] <= greatest ? 1 : 0;
  }
}

/// Distinct hashes in a table with open addressing, each with where its first run starts.
class RunSet {
 public:
  RunSet(const Sample& sample, const RunSelection& selection) : selection_(selection) {
    const int64_t expected = sample.size() >> std::countl_zero(selection.greatest_hash);
    entries_.assign(std::bit_ceil<uint64_t>(3 * expected + 64), {});
    in_order_.reserve(expected + expected / 8);
    roll(sample.keys, selection.length <= kShortRun ? select_short_runs(sample.keys) : 0);
    index_runs();
  }

  /// How many hashes are in both, and the first such pair.
  std::pair<int64_t, std::optional<Repeat>> shared_with(const RunSet& other) const {
    int64_t count = 0;
    std::optional<Repeat> example;
    for (size_t i = 0; i < in_order_.size(); ++i) {
      other.look_ahead(in_order_, i);
      const Entry& entry = in_order_[i];
      const Entry& match = other.entries_[other.slot_of(entry.hash)];
      if (match.hash != 0 && count++ == 0) example = Repeat{entry.start, match.start};
    }
    return {count, example};
  }

 private:
  struct Entry {
    uint64_t hash = 0;
    int64_t start = 0;
  };

  /// Fetches the slot of a run that comes somewhat after `runs[i]`. Out of line, GCC would drop the
  /// call as having no effect.
  [[gnu::always_inline]] void look_ahead(std::span<const Entry> runs, size_t i) const {
    const uint64_t hash = runs[std::min(i + 16, runs.size() - 1)].hash;
    __builtin_prefetch(&entries_[mix(hash) & (entries_.size() - 1)]);
  }

  size_t slot_of(uint64_t hash) const {
    const size_t mask = entries_.size() - 1;
    size_t slot = mix(hash) & mask;
    while (entries_[slot].hash != 0 && entries_[slot].hash != hash) slot = (slot + 1) & mask;
    return slot;
  }

  void offer(uint64_t hash, int64_t start) {
    if (selection_.takes(start) && (in_order_.empty() || in_order_.back().hash != hash))
      in_order_.push_back({hash, start});
  }

  /// Returns the first start that it has left.
  int64_t select_short_runs(std::span<const uint32_t> keys) {
    constexpr int64_t kStarts = 512;
    std::array<uint64_t, kShortRun> weights{};
    for (int64_t i = 0; i < selection_.length; ++i)
      weights.at(i) = RunSelection{selection_.length - i}.leaving_weight();
    std::array<uint64_t, kStarts> hashes;
    std::array<uint8_t, kStarts> is_low;
    int64_t first = 0;
    for (; first + kStarts + kShortRun <= std::ssize(keys); first += kStarts) {
      hash_short_runs(&keys[first], weights, selection_.greatest_hash, hashes, is_low.data());
      for (int64_t i = 0; i < kStarts; ++i) {
        const void* const next = std::memchr(&is_low[i], 1, kStarts - i);
        if (next == nullptr) break;
        i = static_cast<const uint8_t*>(next) - is_low.data();
        offer(hashes[i], first + i);
      }
    }
    return first;
  }

  void roll(std::span<const uint32_t> keys, int64_t begin) {
    const int64_t length = selection_.length;
    const uint64_t greatest = selection_.greatest_hash;
    const uint64_t leaving_weight = selection_.leaving_weight();
    // The polynomial of the keys so far, times kBase.
    uint64_t rolling = 0;
    for (int64_t i = begin; i < std::ssize(keys); ++i) {
      const int64_t start = i + 1 - length;
      rolling =
          (rolling + (keys[i] - (start > begin ? keys[start - 1] * leaving_weight : 0))) * kBase;
      if (rolling + kBase <= greatest && start >= begin) offer(rolling + kBase, start);
    }
  }

  /// Keeps the first run with each hash. In a loop of its own, the table's cache misses overlap.
  void index_runs() {
    size_t kept = 0;
    for (size_t i = 0; i < in_order_.size(); ++i) {
      look_ahead(in_order_, i);
      const Entry run = in_order_[i];
      Entry& entry = entries_[slot_of(run.hash)];
      if (entry.hash != 0 || kept > entries_.size() / 2) continue;
      entry = in_order_[kept++] = run;
    }
    in_order_.resize(kept);
  }

  RunSelection selection_;
  Scratch<Entry> entries_;
  Scratch<Entry> in_order_;
};

}  // namespace

bool is_suspect(const SharedRuns& runs) {
  const auto [first_seed, other_seed, across, example] = runs;
  const auto all = static_cast<double>(first_seed + other_seed + across);
  return first_seed > 0 && other_seed > 0 && (across == 0 || runs.evidence() > 4 * std::sqrt(all));
}

SharedRuns shared_runs(const Crossing& crossing, int64_t length) {
  constexpr int64_t kMostRuns = int64_t{1} << 16;
  const int64_t longest = std::max(crossing.x.size(), crossing.y.size());
  RunSelection in_x{length, UINT64_MAX >> std::bit_width<uint64_t>(longest / kMostRuns)};
  RunSelection in_y = in_x;
  if (crossing.within_one_call()) {
    in_x.side = 0;
    in_y.side = 1;
  }
  if (const auto on_gpu = crossing.on_gpu()) return device::shared_runs(*on_gpu, in_x, in_y);
  const RunSet x(crossing.x, in_x);
  const RunSet y(crossing.y, in_y);
  const RunSet other_x(crossing.other_x, in_x);
  const RunSet other_y(crossing.other_y, in_y);
  const auto [first_seed, example] = x.shared_with(y);
  return {first_seed, other_x.shared_with(other_y).first,
          x.shared_with(other_y).first + other_x.shared_with(y).first, example};
}

}  // namespace rngcheck::contracts
