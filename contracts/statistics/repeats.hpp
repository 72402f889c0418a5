// Values, runs and rows that come again within one sample, wherever they lie. What chance allows
// is read off the two samples that come from dealing out each position of two samples at random:
// if the elements are independent, those are distributed as the first two.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "contracts/model/failure.hpp"
#include "contracts/statistics/fingerprints.hpp"

namespace rngcheck::contracts {

/// The bits of each element.
using Words = std::vector<uint64_t>;

void append_words(const Array& array, Words& words);

/// What counts as a repeat.
struct Stretch {
  int64_t length = 1;
  /// It starts at a multiple of its length.
  bool is_row = false;
  /// If not 0, both lie in the same block of this many elements.
  int64_t within = 0;
  /// If not 0, they lie in different blocks of this many elements.
  int64_t between = 0;
  /// And at different places in those.
  bool is_shifted = false;
};

struct RepeatCounts {
  /// In the two samples, and in the two that are dealt from them.
  int64_t own = 0;
  int64_t dealt = 0;
  /// About what `own` would be by chance. It only names suspects.
  int64_t by_chance = 0;
  /// In sample 0 or 1.
  std::optional<std::pair<int, Repeat>> example;

  double evidence() const { return static_cast<double>(own - dealt); }
  bool is_suspect() const;
};

/// The stretches that have come before.
std::vector<Repeat> repeats_in(const Words& words, const Stretch& stretch);
RepeatCounts count_repeats(const Words& one, const Words& other, const Stretch& stretch);

/// -log2 of the chance that the two agree at a position.
double bits_per_element(const Words& one, const Words& other);

struct RepeatFinding {
  Stretch stretch;
  RepeatCounts counts;
  /// Its example is in the sample of this seed.
  uint64_t seed;
  std::string confirmation;
};

/// `choose` gets the first two samples. A suspect has to show again under fresh seeds.
std::optional<RepeatFinding> find_repeated(
    const std::function<Words(uint64_t seed)>& draw,
    const std::function<std::vector<Stretch>(const Words&, const Words&)>& choose, uint64_t seed,
    double alpha);

}  // namespace rngcheck::contracts
