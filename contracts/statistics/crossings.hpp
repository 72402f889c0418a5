#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <utility>

#include "contracts/model/array.hpp"
#include "contracts/statistics/sample.hpp"

namespace rngcheck::contracts {

struct Pairing {
  /// Both outputs under a seed, valid until the next draw. Within one call they are one array.
  /// If they lie on the GPU, the next draw first waits for this thread's work there.
  std::function<std::pair<ArrayView, ArrayView>(uint64_t seed)> draw;
  /// For messages, such as "the first call".
  std::string x_name;
  std::string y_name;
  /// Fewer repeated elements than this, or than half of them all, are left alone.
  int64_t least_repeats = 1;
  /// If set, it is told the seeds that are likely to be drawn next.
  std::function<void(std::span<const uint64_t>)> expect;
  /// Long outputs may be searched on the GPU, wherever they lie.
  bool may_use_gpu = false;
};

/// Draws a pairing under fresh seeds, two at a time.
class Crossings {
 public:
  /// What a crossing has besides its keys.
  enum class With { nothing, scores, keys_on_host };

  Crossings(const Pairing& pairing, uint64_t seed, bool may_use_gpu)
      : pairing_(pairing), random_(seed), may_use_gpu_(may_use_gpu) {}

  /// Valid until the next. Throws device::OutOfRoom.
  Crossing next(With extra);
  /// The last one again, with its keys on the host.
  Crossing fetch_keys();
  /// That many more are likely to be drawn.
  void expect(int64_t crossings);

  uint64_t first_seed_of_last() const { return last_seeds_[0]; }

 private:
  struct Side {
    std::optional<Scorer> scorer;
    device::Buffer<ScoreTable> table_on_gpu;
    std::array<Sample, 2> samples;
  };

  void learn_scores(ArrayView pilot, Side& side) const;
  void take(ArrayView array, Side& side, size_t seed, bool with_scores) const;
  Crossing last() const;

  const Pairing& pairing_;
  std::mt19937_64 random_;
  /// The first of `random_`'s that have not been drawn under.
  std::deque<uint64_t> coming_;
  std::array<uint64_t, 2> last_seeds_{};
  bool may_use_gpu_;
  /// The first outputs settle it.
  std::optional<bool> is_on_gpu_;
  bool within_one_call_ = false;
  Side x_;
  Side y_;
};

}  // namespace rngcheck::contracts
