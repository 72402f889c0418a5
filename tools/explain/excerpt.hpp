#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <vector>
#include "tools/explain/origin.hpp"

namespace rngcheck::explain {

/// value = scale * standard value + shift
struct Scaling {
  double scale = 1;
  double shift = 0;
};

/// How many offsets can be tried on so many bits of evidence before a match may be chance.
double offsets_within_reach(double bits);

/// A few of the values, by which to recognise the place in a stream that they come from. It takes
/// enough of them to make an agreement by chance most unlikely, at all offsets together.
class Excerpt {
 public:
  /// Holds where the stream equals the values of `data` from `first` on.
  static Excerpt exact(const Origin& origin, const Array& data, int64_t first,
                       uint64_t last_offset);
  /// Holds where it does so after some scale and shift. It skips the first `skipped` values.
  static Excerpt scaled(const Array& data, int64_t first, int64_t skipped, uint64_t last_offset);

  bool is_scaled() const { return allowance_.has_value(); }
  /// How many elements of the stream it needs.
  int64_t length() const { return skipped_ + std::ssize(bits_); }
  /// Whether it has enough values to name this offset.
  bool reaches(uint64_t offset) const { return static_cast<double>(offset) < reach_; }
  /// Whether the elements of `stream` from `at` on already rule it out, before all are there.
  bool fails_early(const Array& stream, int64_t at) const;
  std::optional<Scaling> match(const Array& stream, int64_t at) const;

 private:
  void take(const Array& data, int64_t index);

  int64_t skipped_ = 0;
  std::vector<uint64_t> bits_;
  std::vector<double> values_;
  double reach_ = 0;
  /// Only a scaled excerpt has these.
  std::optional<double> allowance_;
  size_t least_ = 0;
  size_t most_ = 0;
};

}  // namespace rngcheck::explain
