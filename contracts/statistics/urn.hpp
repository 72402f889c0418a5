// Draws without replacement. Given the picks so far, the place of the next among what is left is
// uniform, so those places are independent though the picks are not.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace rngcheck::contracts {

/// The classes, laid end to end by their weights.
struct Line {
  int64_t classes = 0;
  /// For each class, where it starts and its share of 1. Null if each has a length of 1.
  const double* starts = nullptr;
  const double* shares = nullptr;

  bool is_even() const { return shares == nullptr; }
  double length() const { return is_even() ? static_cast<double>(classes) : 1; }
  double start(int64_t pick) const { return is_even() ? static_cast<double>(pick) : starts[pick]; }
  double share(int64_t pick) const { return is_even() ? 1 : shares[pick]; }
};

/// The line without the picks that have been taken.
class Urn {
 public:
  /// `picks` are those that will be taken, each a class of the line.
  void fill(const Line& line, std::span<const int64_t> picks);
  void take(int64_t pick);

  /// The length that is left before a class.
  double before(int64_t pick) const;
  /// The place in [0, 1) of a point `fraction` of the way through `pick`, going round what is left
  /// from `origin`. Both lengths are from `before`.
  double place(int64_t pick, double own, double origin, double fraction) const;

 private:
  size_t slot_of(int64_t pick) const;

  Line line_;
  double left_ = 0;
  /// Empty if every class has a slot of its own.
  std::vector<double> sorted_starts_;
  /// A Fenwick tree of what is taken. An even line has a node for 64 slots, and a bit for each.
  std::vector<double> tree_;
  std::vector<uint64_t> bits_;
};

}  // namespace rngcheck::contracts
