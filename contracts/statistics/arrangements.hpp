// Whether rows of distinct picks, such as permutations, each have the chance that they should.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <random>
#include <span>
#include <vector>

#include "contracts/statistics/cells.hpp"
#include "contracts/statistics/group_fit.hpp"
#include "contracts/statistics/urn.hpp"

namespace rngcheck::contracts {

std::vector<int64_t> inverse_of(std::span<const int64_t> permutation);

class ArrangementTally {
 public:
  /// Rows have `length` picks. `shared` is their line, if all have the same.
  ArrangementTally(int64_t length, std::optional<Line> shared, uint64_t seed);

  /// `picks` are distinct. `ranked` is the line with its likeliest classes first.
  void add(std::span<const int64_t> picks, const Line& line, const Line& ranked, int64_t row,
           bool is_last_row);
  std::optional<Failure> judge(double alpha) const;

 private:
  /// From where a pick's place among what is left is measured.
  enum Origin : uint8_t { start, previous, position, stride, kOrigins };
  using Places = std::array<std::vector<double>, kOrigins>;

  void find_places(std::span<const int64_t> picks, const Line& line, int origins);
  void count(GroupCounts& group, std::span<const double> places);
  void count_by_position(int64_t row, bool is_last_row);
  void count_orders(std::span<const int64_t> picks);
  void count_ends(std::span<const int64_t> picks, int64_t classes, size_t first_group);
  void count_permutation(std::span<const int64_t> picks);
  void judge_short_ones(WorstFit& worst) const;
  double fraction() { return static_cast<double>(random_() >> 11) * 0x1p-53; }

  int64_t length_;
  std::optional<Line> shared_;
  std::mt19937_64 random_;
  Cells cells_;
  CellFinder finder_;
  Urn urn_;
  Places places_;
  std::vector<uint32_t> found_;
  double rows_ = 0;
  std::vector<GroupCounts> by_origin_;
  /// Of the inverse of a permutation, or of weights in their order of likelihood.
  std::vector<GroupCounts> in_other_order_;
  std::vector<GroupCounts> by_position_;
  std::vector<GroupCounts> by_row_;
  /// The values themselves, at both ends of the row and of its inverse.
  std::vector<GroupCounts> ends_;
  /// The quarters of the places of two picks in a row.
  std::array<int64_t, 16> quarters_{};
  struct Order {
    int64_t first;
    int64_t lag;
    int64_t pairs = 0;
    int64_t rising = 0;
  };
  std::vector<Order> orders_;
  /// Only for few classes: by position and value, and by the whole row as digits.
  std::vector<int64_t> values_at_;
  std::vector<int64_t> wholes_;
  double without_fixed_point_ = 0;
  double even_ = 0;
};

}  // namespace rngcheck::contracts
