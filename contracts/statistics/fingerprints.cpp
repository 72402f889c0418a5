#include "contracts/statistics/fingerprints.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "contracts/support/mix.hpp"
#include "contracts/support/vectorised.hpp"

namespace rngcheck::contracts {
namespace {

/// A Bloom filter with all of a hash's bits in one word. It spares the exact table nearly all
/// positions.
class Sieve {
 public:
  Sieve(size_t entries, size_t entries_per_word)
      : words_(std::bit_ceil(entries / entries_per_word + 2), 0),
        shift_(64 - std::countr_zero(words_.size())) {}

  /// Hands `visit` each position, with the word and the bits of its hash.
  [[gnu::always_inline]] void scan(std::span<const uint64_t> hashes, const auto& visit) {
    // Cache misses are most of the cost, so the words are fetched ahead.
    constexpr size_t kAhead = 32;
    constexpr size_t kRun = 256;
    uint64_t* const words = words_.data();
    const int shift = shift_;
    std::array<uint64_t, kRun> bits;
    for (size_t first = 0; first < hashes.size(); first += kRun) {
      const uint64_t* const run = &hashes[first];
      const size_t count = std::min(kRun, hashes.size() - first);
      const size_t ahead = first + count + kAhead <= hashes.size() ? kAhead : 0;
      for (size_t i = 0; i < count; ++i)
        bits[i] = bit(run[i]) | bit(run[i] >> 6) | bit(run[i] >> 12) | bit(run[i] >> 18);
      for (size_t i = 0; i < count; ++i) {
        __builtin_prefetch(&words[run[i + ahead] >> shift]);
        visit(first + i, words[run[i] >> shift], bits[i]);
      }
    }
  }

  [[gnu::always_inline]] void add_all(std::span<const uint64_t> hashes) {
    scan(hashes, [](size_t, uint64_t& word, uint64_t bits) { word |= bits; });
  }

  /// The positions whose hash is not 0, and may have been added. If it `adds` them too, each is
  /// added just after it is looked for.
  [[gnu::always_inline]] std::vector<int64_t> sift(std::span<const uint64_t> hashes, bool adds) {
    std::vector<int64_t> positions;
    scan(hashes, [&](size_t i, uint64_t& word, uint64_t bits) {
      if ((word & bits) == bits && hashes[i] != 0) positions.push_back(static_cast<int64_t>(i));
      if (adds) word |= bits;
    });
    return positions;
  }

 private:
  static uint64_t bit(uint64_t hash) { return uint64_t{1} << hash % 64; }

  Scratch<uint64_t> words_;
  int shift_;
};

/// The positions of `y` whose hash may be in `x`, or within one call may have come before.
RNGCHECK_VECTORISED std::vector<int64_t> candidates(std::span<const uint64_t> x,
                                                    std::span<const uint64_t> y, bool is_same,
                                                    size_t entries_per_word) {
  Sieve seen(x.size(), entries_per_word);
  if (!is_same) seen.add_all(x);
  return seen.sift(y, is_same);
}

/// Returns how many differ from their first value.
RNGCHECK_VECTORISED int64_t add_steps(std::span<const uint32_t> first_keys, const uint32_t* keys,
                                      uint64_t salt, bool is_first, uint64_t* __restrict hashes) {
  int64_t changed = 0;
  for (size_t i = 0; i < first_keys.size(); ++i) {
    hashes[i] = (is_first ? 0 : hashes[i]) + fingerprint_step(first_keys[i], keys[i], salt);
    changed += static_cast<int64_t>(keys[i] != first_keys[i]);
  }
  return changed;
}

}  // namespace

void Fingerprints::add(const Sample& sample) {
  size_ = sample.size();
  if (seeds_++ == 0) {
    if (sample.on_gpu) {
      on_gpu_ = device::start_fingerprints(sample.on_gpu->keys);
    } else {
      first_keys_.resize(size_);
      std::ranges::copy(sample.keys, first_keys_.begin());
    }
  } else if (sample.on_gpu && on_gpu_) {
    device::add_fingerprints(*on_gpu_, sample.on_gpu->keys, mix(seeds_));
    changes_.reset();
  } else {
    hashes_.resize(size_);
    changes_ = changes() +
               add_steps(first_keys_, sample.keys.data(), mix(seeds_), seeds_ == 2, hashes_.data());
  }
}

int64_t Fingerprints::changes() const {
  if (!changes_ && on_gpu_) changes_ = on_gpu_->changes.fetch().front();
  return changes_.value_or(0);
}

double Fingerprints::bits_per_seed() const {
  const double comparisons = static_cast<double>(size_) * (seeds_ - 1);
  return -std::log2((comparisons - static_cast<double>(changes()) + 1) / (comparisons + 1));
}

std::vector<Repeat> find_repeats(const Fingerprints& x, const Fingerprints& y) {
  const auto& x_on_gpu = x.on_gpu();
  const auto& y_on_gpu = y.on_gpu();
  if (x_on_gpu && y_on_gpu) return device::find_repeats(*x_on_gpu, *y_on_gpu);
  const std::span in_x = x.hashes();
  const std::span in_y = y.hashes();
  const std::vector<int64_t> wanted = candidates(in_x, in_y, &x == &y, 6);
  if (wanted.empty()) return {};
  std::vector<uint64_t> wanted_hashes(wanted.size());
  std::ranges::transform(wanted, wanted_hashes.begin(), [&](int64_t j) { return in_y[j]; });

  std::unordered_map<uint64_t, int64_t> first_with_hash;
  for (const int64_t i : candidates(wanted_hashes, in_x, false, 2))
    first_with_hash.try_emplace(in_x[i], i);
  std::vector<Repeat> repeats;
  for (const int64_t j : wanted) {
    const auto found = first_with_hash.find(in_y[j]);
    if (found != first_with_hash.end() && (&x != &y || found->second != j)) {
      repeats.push_back({found->second, j});
    }
  }
  return repeats;
}

double repeat_evidence(const Crossing& crossing, std::span<const Repeat> repeats) {
  if (const auto on_gpu = crossing.on_gpu())
    return static_cast<double>(device::repeat_evidence(*on_gpu, repeats));
  int64_t excess = 0;
  for (const auto [i, j] : repeats) {
    const uint32_t x = crossing.x.keys[i];
    const uint32_t other_x = crossing.other_x.keys[i];
    const uint32_t y = crossing.y.keys[j];
    const uint32_t other_y = crossing.other_y.keys[j];
    excess += int{x == y} + int{other_x == other_y} - int{x == other_y} - int{other_x == y};
  }
  return static_cast<double>(excess);
}

}  // namespace rngcheck::contracts
