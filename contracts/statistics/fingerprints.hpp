// Elements that are equal under seed after seed. This finds a single reused element, under any
// mapping of positions, and in masks too.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "contracts/statistics/sample.hpp"

namespace rngcheck::contracts {

/// A hash for each position of its values under the seeds so far.
class Fingerprints {
 public:
  /// All lie on the host, or all on the GPU.
  void add(const Sample& sample);

  int seeds() const { return seeds_; }
  /// What one more seed tells about a position: -log2 of the chance that two seeds agree there.
  double bits_per_seed() const;
  /// How often a position has differed from its first value.
  int64_t changes() const;

  /// From the second seed on. 0 for a position that has never changed, and so says nothing.
  std::span<const uint64_t> hashes() const { return hashes_; }
  /// If set, it stands in for those.
  const std::optional<device::Fingerprints>& on_gpu() const { return on_gpu_; }

 private:
  Scratch<uint32_t> first_keys_;
  Scratch<uint64_t> hashes_;
  std::optional<device::Fingerprints> on_gpu_;
  int64_t size_ = 0;
  int seeds_ = 0;
  /// On the GPU it is fetched only when it is asked for.
  mutable std::optional<int64_t> changes_ = 0;
};

/// Each position of `y` whose fingerprint is that of a position of `x`, with the first such.
/// If both are the same object, that position is an earlier one.
std::vector<Repeat> find_repeats(const Fingerprints& x, const Fingerprints& y);

/// How many more of the pairs are equal under the same seed than across two.
double repeat_evidence(const Crossing& crossing, std::span<const Repeat> repeats);

}  // namespace rngcheck::contracts
