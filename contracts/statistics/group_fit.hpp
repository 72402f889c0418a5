// Judges many counts at one level, for the laws that do their own counting.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "contracts/model/cells.hpp"
#include "contracts/model/failure.hpp"

namespace rngcheck::contracts {

/// Independent values that should fit some cells.
struct GroupCounts {
  GroupCounts(std::string what, const Cells& cells)
      : name(std::move(what)), counts(cells.count()), straddles(cells.edges.size()) {}

  std::string name;
  std::vector<int64_t> counts;
  /// For each edge, the values that rounding may have moved across it.
  std::vector<int64_t> straddles;
};

/// Independent tries, and the sums of their chances: as they should be, at least and at most.
struct Tries {
  double count = 0;
  double successes = 0;
  double expected = 0;
  double least = 0;
  double most = 0;

  /// `times` tries, whose chance may be off by `slack`.
  static Tries of(double times, double successes, double chance, double slack);
  Tries& operator+=(const Tries& other);
  /// `12 of 100 WHAT, expected 50`
  std::string text(const std::string& what) const;
};

/// Keeps the worst of the tests that it is given, and corrects for them all.
class WorstFit {
 public:
  void test(const Cells& cells, const GroupCounts& group);
  /// By Chernoff's bound, which holds if the chances differ too. `describe` runs if it is worst.
  void test(const Tries& tries, const std::function<Failure()>& describe);
  /// Nothing if the corrected p-value is above `alpha`.
  std::optional<Failure> failure(double alpha) const;

 private:
  void offer(double p_value, double surprise, const std::function<Failure()>& describe);

  double tests_ = 0;
  double p_value_ = 1;
  double surprise_ = 0;
  Failure worst_;
};

}  // namespace rngcheck::contracts
