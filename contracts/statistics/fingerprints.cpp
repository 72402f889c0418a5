#include "contracts/statistics/fingerprints.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "contracts/support/mix.hpp"

namespace rngcheck::contracts {
namespace {

/// A one-hash Bloom filter, which spares the exact table nearly all positions.
class Sieve {
 public:
  explicit Sieve(size_t entries, int rotation = 0)
      : words_(std::bit_ceil(entries / 4 + 2)),
        shift_(58 - std::countr_zero(words_.size())),
        rotation_(rotation) {}

  void add(uint64_t hash) { words_[slot(hash) / 64] |= uint64_t{1} << (slot(hash) % 64); }
  bool may_hold(uint64_t hash) const {
    return (words_[slot(hash) / 64] >> (slot(hash) % 64)) % 2 != 0;
  }
  /// Fetches the word of a hash that comes somewhat after `hashes[i]`. Cache misses are most of the
  /// cost.
  /// Out of line, GCC would drop the call as having no effect.
  [[gnu::always_inline]] void look_ahead(std::span<const uint64_t> hashes, size_t i) const {
    constexpr size_t kDistance = 48;
    __builtin_prefetch(&words_[slot(hashes[std::min(i + kDistance, hashes.size() - 1)]) / 64]);
  }

 private:
  uint64_t slot(uint64_t hash) const { return std::rotl(hash, rotation_) >> shift_; }

  std::vector<uint64_t> words_;
  int shift_;
  int rotation_;
};

/// The positions of `y` whose hash may be in `x`, or within one call may have come before.
std::vector<int64_t> candidates(std::span<const uint64_t> x, std::span<const uint64_t> y) {
  const bool same = x.data() == y.data();
  Sieve seen(x.size());
  for (size_t i = 0; !same && i < x.size(); ++i) {
    seen.look_ahead(x, i);
    seen.add(x[i]);
  }
  std::vector<int64_t> positions(y.size() / 8 + 1);
  size_t count = 0;
  for (size_t i = 0; i < y.size(); ++i) {
    if (count == positions.size()) positions.resize(2 * count);
    seen.look_ahead(y, i);
    positions[count] = static_cast<int64_t>(i);
    count += static_cast<size_t>(seen.may_hold(y[i])) & static_cast<size_t>(y[i] != 0);
    if (same) seen.add(y[i]);
  }
  positions.resize(count);
  return positions;
}

}  // namespace

void Fingerprints::add(std::span<const uint32_t> keys) {
  if (seeds_++ == 0) {
    first_keys_.assign(keys.begin(), keys.end());
    hashes_.assign(keys.size(), 0);
    return;
  }
  const uint64_t salt = mix(seeds_);
  int64_t changed = 0;
  for (size_t i = 0; i < keys.size(); ++i) {
    const bool differs = keys[i] != first_keys_[i];
    const uint64_t both = uint64_t{first_keys_[i]} << 32 | keys[i];
    hashes_[i] += mix(both ^ salt) * static_cast<uint64_t>(differs);
    changed += static_cast<int64_t>(differs);
  }
  changes_ += changed;
}

double Fingerprints::bits_per_seed() const {
  const double comparisons = static_cast<double>(hashes_.size()) * (seeds_ - 1);
  return -std::log2((comparisons - static_cast<double>(changes_) + 1) / (comparisons + 1));
}

std::vector<Repeat> find_repeats(const Fingerprints& x, const Fingerprints& y) {
  const std::span in_x = x.hashes();
  const std::span in_y = y.hashes();
  const std::vector<int64_t> wanted = candidates(in_x, in_y);
  Sieve wanted_hashes(16 * wanted.size(), 32);
  for (const int64_t j : wanted) wanted_hashes.add(in_y[j]);

  std::unordered_map<uint64_t, int64_t> first_with_hash;
  for (int64_t i = 0; i < std::ssize(in_x); ++i) {
    wanted_hashes.look_ahead(in_x, i);
    if (wanted_hashes.may_hold(in_x[i])) first_with_hash.try_emplace(in_x[i], i);
  }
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
