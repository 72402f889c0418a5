// Tests of independent draws against their cells. Every p-value is exact or an upper bound at any
// sample size, and holds for each distribution within the cells' bounds.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "contracts/model/failure.hpp"
#include "contracts/statistics/cells.hpp"

namespace rngcheck::contracts {

struct Misfit {
  /// Corrected for all the tests that it is the worst of.
  double p_value = 1;
  /// Ranks misfits whose p-values underflow.
  double surprise = 0;
  std::string text;
  /// The moment that is off; or else the count that is, among all elements.
  std::string moment;
  std::optional<Miscount> miscount;
};

/// The chance of `count` or more successes in `total` tries.
double binomial_tail(int64_t count, int64_t total, double p);

/// The share below each edge and in each cell, by exact binomial tails.
Misfit share_misfit(const Cells& cells, std::span<const int64_t> counts);

/// The first four moments of the values' normal scores, by Chernoff's bound.
Misfit moment_misfit(const Cells& cells, std::span<const int64_t> counts);

}  // namespace rngcheck::contracts
