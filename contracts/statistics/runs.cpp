#include "contracts/statistics/runs.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "contracts/support/mix.hpp"

namespace rngcheck::contracts {
namespace {

/// Which runs of a sample are taken.
struct Selection {
  int64_t length;
  /// Runs whose hash is above this are passed over. Choosing by content keeps both of a pair.
  uint64_t greatest_hash;
  /// Within one call, blocks of positions go to side 0 or side 1, so that the sides share no
  /// element.
  std::optional<uint64_t> side;
};

/// Distinct hashes in a table with open addressing, each with where its first run starts.
class RunSet {
 public:
  RunSet(const Sample& sample, const Selection& selection) {
    const int64_t length = selection.length;
    const int64_t expected = sample.size() >> std::countl_zero(selection.greatest_hash);
    entries_.resize(std::bit_ceil<uint64_t>(3 * expected + 64));
    const int64_t block = selection.side ? 8 * length + 8 : sample.size();
    for (int64_t first = 0; first < sample.size(); first += block) {
      if (selection.side && mix(first) % 2 != *selection.side) continue;
      select_runs(sample, first, std::min(first + block, sample.size()), selection);
    }
    index_runs();
  }

  /// How many hashes are in both, and the first such pair.
  std::pair<int64_t, std::optional<Repeat>> shared_with(const RunSet& other) const {
    int64_t count = 0;
    std::optional<Repeat> example;
    for (const Entry& entry : in_order_) {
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

  size_t slot_of(uint64_t hash) const {
    const size_t mask = entries_.size() - 1;
    size_t slot = mix(hash) & mask;
    while (entries_[slot].hash != 0 && entries_[slot].hash != hash) slot = (slot + 1) & mask;
    return slot;
  }

  void select_runs(const Sample& sample, int64_t begin, int64_t end, const Selection& selection) {
    constexpr uint64_t kBase = 0x9E3779B97F4A7C15;
    uint64_t leaving_weight = 1;
    for (int64_t i = 0; i < selection.length; ++i) leaving_weight *= kBase;
    const uint32_t* const keys = sample.keys.data();
    uint64_t rolling = 0;
    for (int64_t i = begin; i < end; ++i) {
      const int64_t start = i + 1 - selection.length;
      rolling =
          rolling * kBase + (keys[i] - (start > begin ? keys[start - 1] * leaving_weight : 0));
      const uint64_t hash = (rolling + 1) * kBase;
      if (hash > selection.greatest_hash || start < begin) continue;
      if (in_order_.empty() || in_order_.back().hash != hash) in_order_.push_back({hash, start});
    }
  }

  /// Keeps the first run with each hash. In a loop of its own, the table's cache misses overlap.
  void index_runs() {
    size_t kept = 0;
    for (const Entry run : in_order_) {
      Entry& entry = entries_[slot_of(run.hash)];
      if (entry.hash != 0 || kept > entries_.size() / 2) continue;
      entry = in_order_[kept++] = run;
    }
    in_order_.resize(kept);
  }

  std::vector<Entry> entries_;
  std::vector<Entry> in_order_;
};

}  // namespace

bool SharedRuns::is_suspect() const {
  const auto all = static_cast<double>(first_seed + other_seed + across);
  return first_seed > 0 && other_seed > 0 && (across == 0 || evidence() > 4 * std::sqrt(all));
}

SharedRuns shared_runs(const Crossing& crossing, int64_t length) {
  constexpr int64_t kMostRuns = int64_t{1} << 16;
  const int64_t longest = std::max(crossing.x.size(), crossing.y.size());
  Selection in_x{length, UINT64_MAX >> std::bit_width<uint64_t>(longest / kMostRuns)};
  Selection in_y = in_x;
  if (crossing.within_one_call()) {
    in_x.side = 0;
    in_y.side = 1;
  }
  const RunSet x(crossing.x, in_x);
  const RunSet y(crossing.y, in_y);
  const RunSet other_x(crossing.other_x, in_x);
  const RunSet other_y(crossing.other_y, in_y);
  const auto [first_seed, example] = x.shared_with(y);
  return {first_seed, other_x.shared_with(other_y).first,
          x.shared_with(other_y).first + other_x.shared_with(y).first, example};
}

}  // namespace rngcheck::contracts
