// The sizes, states and placements that contracts build their plans from.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <random>
#include <vector>

#include "contracts/calling/rig.hpp"
#include "contracts/model/contract.hpp"

namespace rngcheck::contracts {

using Sizes = std::vector<int64_t>;

class TrialPlanner {
 public:
  explicit TrialPlanner(Context& context) : context_(context), random_(context.plan_seed) {}

  /// Every tiny size, and both sides of each power of two up to 2^16.
  Sizes small_sizes() const;
  /// From 2^16 to past 2^22, on and between the powers of two; every `stride`th of them.
  Sizes large_sizes(int stride = 1);
  /// The small sizes, each remainder just above `informative_size`, and the large sizes.
  Sizes dependence_sizes(int output);

  /// The usual setting, a fresh seed, and nothing else.
  Trial plain(int64_t n, int output = 0);
  /// One trial for each shape that the sizes give, through the settings, states and inputs.
  std::vector<Trial> varied(const Sizes& sizes);
  /// Each size under each seed that puts an extreme word into the first block of Philox.
  std::vector<Trial> extreme(const Setting& setting, const Sizes& sizes) const;
  /// Gives the trial a placement and launch that `allowed` permits.
  void place(Trial& trial, const Invariances& allowed);

  /// `plain`, but at a size that the subject can tell its signature and its law for.
  Trial describable(int64_t n, int output = 0);
  /// Nothing if no law is expected of `output`.
  std::optional<Rarity> rarity(int output);
  /// If `output` is a categorical with so many classes that a call has few rows for its size or
  /// time: how often a call draws each.
  std::vector<double> vocabulary(int output);

  /// A size that the subject takes, and at which two seeds differ in enough elements of `output`:
  /// a few hundred, or a dozen in a long and sparse one.
  int64_t informative_size(int output);
  /// Whether it has such a size.
  bool varies_much(int output) { return probe(output).is_enough; }
  /// `factor` times that, but within the effort's sizes.
  int64_t times_informative(int64_t factor, int output);
  /// The observed outputs, less those that are constant by their law, and those with no law that
  /// stay the same while another varies.
  std::vector<int> random_outputs();
  /// How many calls of the trial would give `values` of its output, if they take at most `seconds`.
  int64_t affordable_calls(const Trial& trial, int64_t values, double seconds);
  /// An offset that is a sum of the subject's reservations, at or just below `wanted`.
  uint64_t reachable(uint64_t wanted);

  uint64_t random() { return random_(); }

 private:
  struct Probe {
    int64_t size;
    bool varies;
    bool is_enough = false;
  };

  const Probe& probe(int output);
  int64_t between(int64_t least, int64_t most);
  uint64_t some_offset();
  Shape reshaped(int64_t n);

  Context& context_;
  std::mt19937_64 random_;
  std::optional<uint64_t> granule_;
  std::map<int, Probe> probes_;
};

Sizes operator+(Sizes first, const Sizes& second);

/// What the smallest call that the subject takes adds to the offset; 0 if no call adds anything.
uint64_t offset_granule(Target target, const Setting& setting);

/// Drops trials that differ from an earlier one in the seed alone, as rounding to allowed shapes
/// makes them.
void drop_repeats(std::vector<Trial>& trials);

}  // namespace rngcheck::contracts
