#include "contracts/statistics/arrangements.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "rngcheck/text.hpp"

namespace rngcheck::contracts {
namespace {

/// As for a categorical. That also allows an index from a word of 32 bits, modulo a few million.
constexpr double kLeastSlack = 0x1p-16;
constexpr double kMostSlack = 2e-4;
/// The first picks are judged one by one, and the rest in parts.
constexpr int64_t kSingles = 8;
constexpr int64_t kParts = 8;
constexpr int64_t kMostTabled = 64;
constexpr int kRowLanes = 4;

void test_event(WorstFit& worst, double seen, double total, double chance, const auto& what) {
  const Tries tries =
      Tries::of(total, seen, chance, std::min(kMostSlack, kLeastSlack + chance / 8));
  worst.test(tries, [&] { return Failure{tries.text(what())}; });
}

double chance_of_no_fixed_point(int64_t length) {
  double sum = 1;
  double term = 1;
  for (int64_t k = 1; k <= std::min<int64_t>(length, 20); ++k)
    sum += term /= -static_cast<double>(k);
  return sum;
}

}  // namespace

std::vector<int64_t> inverse_of(std::span<const int64_t> permutation) {
  std::vector<int64_t> inverse(permutation.size());
  for (int64_t i = 0; i < std::ssize(permutation); ++i) inverse[permutation[i]] = i;
  return inverse;
}

ArrangementTally::ArrangementTally(int64_t length, std::optional<Line> shared, uint64_t seed)
    : length_(length),
      shared_(shared),
      random_(seed),
      cells_(unit_cells(kLeastSlack, kMostSlack)),
      finder_(cells_) {
  const bool is_even = shared && shared->is_even();
  for (const char* from :
       {"", ", going round from the pick before", ", going round from their own position",
        ", going round from where the last difference of neighbours leads"}) {
    by_origin_.emplace_back(cat("the places of the picks in what was left", from), cells_);
    in_other_order_.emplace_back(
        cat("the places of the picks in what was left, ",
            is_even ? "in the inverse permutation" : "with the likeliest classes first", from),
        cells_);
  }
  for (int64_t i = 0; i < kSingles + kParts; ++i) {
    const std::string which = i < kSingles
                                  ? cat("pick ", i)
                                  : cat("part ", i - kSingles + 1, " of ", kParts, " of each row");
    by_position_.emplace_back(cat("the places of ", which, " in what was left"), cells_);
  }
  for (int lane = 0; lane < kRowLanes; ++lane)
    by_row_.emplace_back(cat("the places in the rows at ", lane, " modulo ", kRowLanes), cells_);
  by_row_.emplace_back("the places in each call's last row", cells_);
  for (const char* end : {"the first values", "the last values", "the positions of value 0",
                          "the positions of the highest value"})
    ends_.emplace_back(cat(end, ", as a share of their range"), cells_);
  if (is_even) {
    orders_ = {{0, 1}, {1, 1}, {0, std::max<int64_t>(length / 2, 1)}};
    for (int64_t lag = 2; lag < length / 2; lag *= 4) orders_.push_back({0, lag});
    if (shared->classes <= kMostTabled) values_at_.resize(length * shared->classes);
  }
  const double wholes = shared ? std::pow(shared->classes, length) : INFINITY;
  if (wholes <= 1 << 16) wholes_.resize(std::llround(wholes));
}

void ArrangementTally::find_places(std::span<const int64_t> picks, const Line& line, int origins) {
  urn_.fill(line, picks);
  for (std::vector<double>& places : places_) places.clear();
  for (int64_t k = 0; k < length_; ++k) {
    const int64_t last = picks[std::max<int64_t>(k - 1, 0)];
    const int64_t led_to = 2 * last - picks[std::max<int64_t>(k - 2, 0)];
    const std::array<int64_t, kOrigins> from = {0, last, k, (led_to + line.classes) % line.classes};
    const double own = urn_.before(picks[k]);
    const double inside = fraction();
    for (int origin = 0; origin < origins; ++origin) {
      const double zero = origin == start || k == 0 ? 0 : urn_.before(from.at(origin));
      places_.at(origin).push_back(urn_.place(picks[k], own, zero, inside));
    }
    urn_.take(picks[k]);
  }
}

void ArrangementTally::count(GroupCounts& group, std::span<const double> places) {
  found_.resize(places.size());
  finder_.find(places, found_);
  for (const uint32_t cell : found_) ++group.counts[cell];
}

void ArrangementTally::count_by_position(int64_t row, bool is_last_row) {
  const std::vector<double>& places = places_[start];
  count(by_origin_[start], places);
  for (int64_t k = 0; k < length_; ++k) {
    const uint32_t cell = found_[k];
    ++by_position_[k < kSingles ? k : kSingles + k * kParts / length_].counts[cell];
    ++by_row_[row % kRowLanes].counts[cell];
    if (is_last_row) ++by_row_.back().counts[cell];
  }
  const auto quarter = [&](int64_t k) { return std::min(static_cast<int>(4 * places[k]), 3); };
  for (int64_t k = 1; k < length_; k += 2) ++quarters_.at(4 * quarter(k - 1) + quarter(k));
}

/// Pairs that share no element rise or fall independently.
void ArrangementTally::count_orders(std::span<const int64_t> picks) {
  for (Order& order : orders_) {
    for (int64_t block = order.first; block < length_; block += 2 * order.lag) {
      for (int64_t k = block; k < std::min(block + order.lag, length_ - order.lag); ++k) {
        ++order.pairs;
        order.rising += picks[k] < picks[k + order.lag] ? 1 : 0;
      }
    }
  }
}

void ArrangementTally::count_ends(std::span<const int64_t> picks, int64_t classes,
                                  size_t first_group) {
  for (const int64_t pick : {picks.front(), picks.back()}) {
    const double share = (static_cast<double>(pick) + fraction()) / static_cast<double>(classes);
    count(ends_[first_group++], {&share, 1});
  }
}

void ArrangementTally::count_permutation(std::span<const int64_t> picks) {
  std::vector<int64_t> inverse = inverse_of(picks);
  count_ends(inverse, length_, 2);
  find_places(inverse, *shared_, previous + 1);
  for (const Origin origin : {start, previous}) count(in_other_order_[origin], places_[origin]);
  int64_t swaps = 0;
  bool has_fixed_point = false;
  for (int64_t k = 0; k < length_; ++k) {
    has_fixed_point |= picks[k] == k;
    for (; inverse[k] != k; ++swaps) std::swap(inverse[k], inverse[inverse[k]]);
  }
  without_fixed_point_ += has_fixed_point ? 0 : 1;
  even_ += swaps % 2 == 0 ? 1 : 0;
}

void ArrangementTally::add(std::span<const int64_t> picks, const Line& line, const Line& ranked,
                           int64_t row, bool is_last_row) {
  ++rows_;
  // A class with no weight has no place on the line to go round from.
  const int origins = line.is_even() ? kOrigins : previous + 1;
  find_places(picks, line, origins);
  count_by_position(row, is_last_row);
  for (int origin = previous; origin < origins; ++origin)
    count(by_origin_[origin], places_.at(origin));
  if (!wholes_.empty()) {
    ++wholes_[std::accumulate(
        picks.begin(), picks.end(), int64_t{0},
        [&](int64_t code, int64_t pick) { return code * line.classes + pick; })];
  }
  if (!line.is_even()) {
    find_places(picks, ranked, start + 1);
    return count(in_other_order_[start], places_[start]);
  }
  for (int64_t k = 0; k < length_ && !values_at_.empty(); ++k)
    ++values_at_[k * line.classes + picks[k]];
  count_orders(picks);
  count_ends(picks, line.classes, 0);
  if (length_ == line.classes) count_permutation(picks);
}

void ArrangementTally::judge_short_ones(WorstFit& worst) const {
  const int64_t classes = shared_->classes;
  for (int64_t i = 0; i < std::ssize(values_at_); ++i) {
    test_event(worst, static_cast<double>(values_at_[i]), rows_, 1 / static_cast<double>(classes),
               [&] { return cat("rows have ", i % classes, " in position ", i / classes); });
  }
  std::vector<int64_t> picks(wholes_.empty() ? 0 : length_);
  for (int64_t code = 0; code < std::ssize(wholes_); ++code) {
    for (int64_t k = length_ - 1, rest = code; k >= 0; --k, rest /= classes)
      picks[k] = rest % classes;
    double chance = 1;
    double left = shared_->length();
    for (auto pick = picks.begin(); pick != picks.end() && chance > 0; ++pick) {
      const bool is_new = std::find(picks.begin(), pick, *pick) == pick;
      chance *= is_new && left >= 1e-9 ? shared_->share(*pick) / left : 0;
      left -= shared_->share(*pick);
    }
    if (chance == 0) continue;
    test_event(worst, static_cast<double>(wholes_[code]), rows_, std::min(chance, 1.0),
               [&] { return cat("rows are [", join(picks), ']'); });
  }
}

std::optional<Failure> ArrangementTally::judge(double alpha) const {
  // Plain counts are easier to read, so they go first with half of alpha.
  WorstFit plain;
  if (shared_) judge_short_ones(plain);
  for (const Order& order : orders_) {
    test_event(plain, static_cast<double>(order.rising), static_cast<double>(order.pairs), 0.5,
               [&] { return cat("pairs of picks ", order.lag, " apart are in rising order"); });
  }
  if (shared_ && shared_->is_even() && shared_->classes == length_ && length_ > 1) {
    test_event(plain, without_fixed_point_, rows_, chance_of_no_fixed_point(length_),
               [] { return "rows leave no index in its place"; });
    test_event(plain, even_, rows_, 0.5, [] { return "rows are even permutations"; });
  }
  if (auto failure = plain.failure(alpha / 2)) return failure;

  WorstFit worst;
  for (const auto* groups : {&by_origin_, &in_other_order_, &by_position_, &by_row_, &ends_}) {
    for (const GroupCounts& group : *groups) worst.test(cells_, group);
  }
  const double pairs = std::accumulate(quarters_.begin(), quarters_.end(), 0.0);
  for (size_t i = 0; i < quarters_.size(); ++i) {
    test_event(worst, static_cast<double>(quarters_.at(i)), pairs, 1.0 / 16, [&] {
      return cat("picks from quarter ", i / 4 + 1, " of what was left are followed by one from ",
                 "quarter ", i % 4 + 1);
    });
  }
  return worst.failure(alpha / 2);
}

}  // namespace rngcheck::contracts
