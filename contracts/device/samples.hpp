// The searches for dependence on the GPU. Each gives the counts of its namesake in statistics/.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "contracts/device/memory.hpp"
#include "contracts/model/array.hpp"
#include "contracts/model/measures.hpp"

namespace rngcheck::contracts::device {

struct Sample {
  Buffer<uint32_t> keys;
  Buffer<int8_t> scores;
};

struct Crossing {
  const Sample& x;
  const Sample& y;
  const Sample& other_x;
  const Sample& other_y;
};

/// Positions have 32 bits.
inline constexpr int64_t kLongestSample = INT32_MAX;

// These two are only queued.
void take_keys(ArrayView array, Buffer<uint32_t>& keys);
void take_scores(ArrayView array, const Buffer<ScoreTable>& table, Buffer<int8_t>& scores);

struct Fingerprints {
  Buffer<uint32_t> first_keys;
  Buffer<uint64_t> hashes;
  /// One count: how often a position has differed from its first value.
  Buffer<int64_t> changes;
};

// So are these two.
Fingerprints start_fingerprints(const Buffer<uint32_t>& keys);
void add_fingerprints(Fingerprints& prints, const Buffer<uint32_t>& keys, uint64_t salt);

std::vector<Repeat> find_repeats(const Fingerprints& x, const Fingerprints& y);
int64_t repeat_evidence(const Crossing& crossing, std::span<const Repeat> repeats);

std::vector<LagSums> lag_sums(const Crossing& crossing, std::span<const int64_t> lags);

SharedRuns shared_runs(const Crossing& crossing, const RunSelection& in_x,
                       const RunSelection& in_y);

}  // namespace rngcheck::contracts::device
