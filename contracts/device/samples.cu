#include "contracts/device/samples.hpp"

#include <bit>

#include "contracts/device/elements.cuh"
#include "contracts/device/loops.cuh"
#include "contracts/support/mix.hpp"

namespace rngcheck::contracts::device {
namespace {

constexpr uint32_t kNowhere = UINT32_MAX;

/// The first position of each fingerprint, in a table with open addressing that is half empty.
struct FirstPositions {
  const uint64_t* hashes;
  uint32_t* slots;
  uint64_t size;

  __device__ void add(uint32_t position) const {
    const uint64_t hash = hashes[position];
    for (uint64_t slot = __umul64hi(hash, size);; slot = slot + 1 == size ? 0 : slot + 1) {
      uint32_t held = slots[slot];
      if (held == kNowhere) held = atomicCAS(slots + slot, kNowhere, position);
      if (held == kNowhere) return;
      if (hashes[held] != hash) continue;
      if (position < held) atomicMin(slots + slot, position);
      return;
    }
  }

  __device__ uint32_t find(uint64_t hash) const {
    for (uint64_t slot = __umul64hi(hash, size);; slot = slot + 1 == size ? 0 : slot + 1) {
      const uint32_t held = slots[slot];
      if (held == kNowhere || hashes[held] == hash) return held;
    }
  }
};

/// Distinct hashes of runs, each with where its first run starts.
struct RunTable {
  /// Only a table that has overflowed has so long a chain.
  static constexpr int kMostProbes = 256;

  Word* hashes;
  uint32_t* starts;
  uint64_t mask;

  __device__ void add(Word hash, uint32_t start) const {
    uint64_t slot = mix(hash) & mask;
    for (int probe = 0; probe < kMostProbes; ++probe, slot = (slot + 1) & mask) {
      Word held = hashes[slot];
      if (held == 0) held = atomicCAS(hashes + slot, 0, hash);
      if (held != 0 && held != hash) continue;
      if (start < starts[slot]) atomicMin(starts + slot, start);
      return;
    }
  }

  __device__ uint32_t find(Word hash) const {
    uint64_t slot = mix(hash) & mask;
    for (int probe = 0; probe < kMostProbes && hash != 0 && hashes[slot] != 0; ++probe) {
      if (hashes[slot] == hash) return starts[slot];
      slot = (slot + 1) & mask;
    }
    return kNowhere;
  }
};

void add_runs(RunTable table, const Buffer<uint32_t>& sample, RunSelection selection) {
  constexpr uint64_t kBase = RunSelection::kBase;
  const int64_t length = selection.length;
  const int64_t starts = sample.size() - length + 1;
  // A thread rolls the hash along this many starts, after summing up the first.
  const int64_t each = std::max<int64_t>(length / 2, 8);
  const uint64_t leaving_weight = selection.leaving_weight();
  const uint32_t* const keys = sample.data();
  for_each((starts + each - 1) / each, [=] __device__(int64_t thread) {
    const int64_t first = thread * each;
    uint64_t rolling = 0;
    for (int64_t i = first; i < first + length - 1; ++i) rolling = rolling * kBase + keys[i];
    for (int64_t start = first; start < first + each && start < starts; ++start) {
      rolling = rolling * kBase + keys[start + length - 1] -
                (start > first ? keys[start - 1] * leaving_weight : 0);
      const uint64_t hash = (rolling + 1) * kBase;
      if (hash != 0 && hash <= selection.greatest_hash && selection.takes(start))
        table.add(hash, static_cast<uint32_t>(start));
    }
  });
}

}  // namespace

void take_keys(ArrayView array, Buffer<uint32_t>& keys) {
  if (keys.size() != array.size()) keys = Buffer<uint32_t>(array.size());
  const Elements elements(array);
  for_each(array.size(), [elements, to = keys.data()] __device__(int64_t i) {
    const uint64_t bits = elements.bits(i);
    to[i] = static_cast<uint32_t>(elements.width > 4 ? mix(bits) : bits);
  });
}

void take_scores(ArrayView array, const Buffer<ScoreTable>& table, Buffer<int8_t>& scores) {
  if (scores.size() != array.size()) scores = Buffer<int8_t>(array.size());
  const Elements elements(array);
  for_each(array.size(), [elements, own = table.data(), to = scores.data()] __device__(int64_t i) {
    to[i] = own->scores[own->bin(elements.value(i))];
  });
}

Fingerprints start_fingerprints(const Buffer<uint32_t>& keys) {
  const Fingerprints prints{Buffer<uint32_t>(keys.size()), filled<uint64_t>(keys.size(), 0),
                            filled<int64_t>(1, 0)};
  for_each(keys.size(), [from = keys.data(), to = prints.first_keys.data()] __device__(int64_t i) {
    to[i] = from[i];
  });
  return prints;
}

void add_fingerprints(Fingerprints& prints, const Buffer<uint32_t>& keys, uint64_t salt) {
  const uint32_t* const first = prints.first_keys.data();
  const uint32_t* const later = keys.data();
  uint64_t* const hashes = prints.hashes.data();
  auto* const total = reinterpret_cast<Word*>(prints.changes.data());
  reduce_into<Sum, 1>(total, keys.size(), [=] __device__(int64_t i, Word* changed) {
    hashes[i] += fingerprint_step(first[i], later[i], salt);
    *changed += first[i] != later[i];
  });
}

std::vector<Repeat> find_repeats(const Fingerprints& x, const Fingerprints& y) {
  const Buffer<uint32_t> slots = filled<uint32_t>(2 * x.hashes.size() + 1, 0xFF);
  const FirstPositions table{x.hashes.data(), slots.data(), static_cast<uint64_t>(slots.size())};
  for_each(x.hashes.size(), [=] __device__(int64_t i) {
    if (table.hashes[i] != 0) table.add(static_cast<uint32_t>(i));
  });
  const Buffer<uint32_t> matches(y.hashes.size());
  const bool is_same = &x == &y;
  const uint64_t* const in_y = y.hashes.data();
  uint32_t* const match = matches.data();
  const auto [count] = reduce<Sum, 1>(matches.size(), [=] __device__(int64_t j, Word* found) {
    const uint32_t i = in_y[j] != 0 ? table.find(in_y[j]) : kNowhere;
    match[j] = is_same && i == j ? kNowhere : i;
    *found += match[j] != kNowhere;
  });
  std::vector<Repeat> repeats;
  if (count == 0) return repeats;
  repeats.reserve(count);
  const std::vector<uint32_t> fetched = matches.fetch();
  for (int64_t j = 0; j < matches.size(); ++j) {
    if (fetched[j] != kNowhere) repeats.push_back({fetched[j], j});
  }
  return repeats;
}

int64_t repeat_evidence(const Crossing& crossing, std::span<const Repeat> repeats) {
  const Buffer<Repeat> held(repeats);
  const Repeat* const pairs = held.data();
  const uint32_t* const x = crossing.x.keys.data();
  const uint32_t* const y = crossing.y.keys.data();
  const uint32_t* const other_x = crossing.other_x.keys.data();
  const uint32_t* const other_y = crossing.other_y.keys.data();
  return reduce<Sum, 1>(held.size(), [=] __device__(int64_t k, Word* excess) {
    const int64_t i = pairs[k].in_x;
    const int64_t j = pairs[k].in_y;
    *excess += int{x[i] == y[j]} + int{other_x[i] == other_y[j]} - int{x[i] == other_y[j]} -
               int{other_x[i] == y[j]};
  })[0];
}

std::vector<LagSums> lag_sums(const Crossing& crossing, std::span<const int64_t> lags) {
  const int8_t* const x = crossing.x.scores.data();
  const int8_t* const y = crossing.y.scores.data();
  const int8_t* const other_x = crossing.other_x.scores.data();
  const int8_t* const other_y = crossing.other_y.scores.data();
  static_assert(sizeof(LagSums) == 4 * sizeof(Word));
  const Buffer<LagSums> all = filled<LagSums>(std::ssize(lags), 0);
  auto* totals = reinterpret_cast<Word*>(all.data());
  for (const int64_t lag : lags) {
    const int64_t begin = std::max<int64_t>(0, -lag);
    const int64_t end = std::min(crossing.x.scores.size(), crossing.y.scores.size() - lag);
    reduce_into<Sum, 4>(totals, end - begin, [=] __device__(int64_t k, Word* sums) {
      const int dx = x[begin + k] - other_x[begin + k];
      const int dy = y[begin + k + lag] - other_y[begin + k + lag];
      sums[0] += dx * dy;
      sums[1] += dx * dy * dx * dy;
      sums[2] += dx * dx;
      sums[3] += dy * dy;
    });
    totals += 4;
  }
  return all.fetch();
}

SharedRuns shared_runs(const Crossing& crossing, const RunSelection& in_x,
                       const RunSelection& in_y) {
  const int64_t longest = std::max(crossing.x.keys.size(), crossing.y.keys.size());
  const int64_t expected = longest >> std::countl_zero(in_x.greatest_hash);
  const auto size = static_cast<int64_t>(std::bit_ceil<uint64_t>(3 * expected + 64));
  const Buffer<Word> hashes = filled<Word>(4 * size, 0);
  const Buffer<uint32_t> starts = filled<uint32_t>(4 * size, 0xFF);
  int64_t used = 0;
  const auto table_of = [&](const Sample& sample, const RunSelection& selection) {
    const RunTable table{hashes.data() + used, starts.data() + used,
                         static_cast<uint64_t>(size - 1)};
    used += size;
    add_runs(table, sample.keys, selection);
    return table;
  };
  const RunTable x = table_of(crossing.x, in_x);
  const RunTable y = table_of(crossing.y, in_y);
  const RunTable other_x = table_of(crossing.other_x, in_x);
  const RunTable other_y = table_of(crossing.other_y, in_y);
  const auto counts = reduce<Sum, 3>(size, [=] __device__(int64_t slot, Word* shared) {
    shared[0] += y.find(x.hashes[slot]) != kNowhere;
    shared[1] += other_y.find(other_x.hashes[slot]) != kNowhere;
    shared[2] += int{other_y.find(x.hashes[slot]) != kNowhere} +
                 int{y.find(other_x.hashes[slot]) != kNowhere};
  });
  SharedRuns runs{static_cast<int64_t>(counts[0]), static_cast<int64_t>(counts[1]),
                  static_cast<int64_t>(counts[2])};
  if (runs.first_seed == 0) return runs;
  const uint64_t first = ~reduce<Greatest, 1>(size, [=] __device__(int64_t slot, Word* inverted) {
    const uint32_t start = y.find(x.hashes[slot]);
    if (start != kNowhere) *inverted = max(*inverted, ~(Word{x.starts[slot]} << 32 | start));
  })[0];
  runs.example = Repeat{static_cast<int64_t>(first >> 32), static_cast<uint32_t>(first)};
  return runs;
}

}  // namespace rngcheck::contracts::device
