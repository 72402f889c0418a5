#include "contracts/statistics/fit.hpp"

#include <algorithm>
#include <array>
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <numeric>
#include <span>
#include <string>
#include <vector>

#include "contracts/statistics/count_table.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::contracts {
namespace {

double total_of(std::span<const int64_t> counts) {
  return static_cast<double>(std::accumulate(counts.begin(), counts.end(), int64_t{0}));
}

/// How many values fell in cells [first, end), and how likely that is at least and at most.
struct Share {
  size_t first;
  size_t end;
  double count;
  double least;
  double most;

  double nearest_allowed(double total) const { return std::clamp(count / total, least, most); }

  /// The Kullback-Leibler exponent of its tail.
  double surprise(double total) const {
    const double p = nearest_allowed(total);
    const auto term = [total](double seen, double expected) {
      return seen == 0 ? 0 : seen * std::log(seen / total / expected);
    };
    return p == count / total ? 0 : term(count, p) + term(total - count, 1 - p);
  }

  double tail(double total) const {
    const double p = nearest_allowed(total);
    return count / total > p ? boost::math::ibeta(count, total - count + 1, p)
                             : boost::math::ibetac(count + 1, total - count, p);
  }
};

std::vector<Share> shares_of(const Cells& cells, std::span<const int64_t> counts) {
  std::vector<Share> shares;
  double below = 0;
  for (size_t i = 0; i < cells.edges.size(); ++i) {
    const Cells::Edge& edge = cells.edges[i];
    const auto count = static_cast<double>(counts[i]);
    below += count;
    shares.push_back({0, i + 1, below, edge.least, edge.most});
    if (i == 0) continue;
    const Cells::Edge& before = cells.edges[i - 1];
    shares.push_back(
        {i, i + 1, count, std::max(edge.least - before.most, 0.0), edge.most - before.least});
  }
  return shares;
}

/// The smaller side of an edge is the one to show.
Misfit described(Misfit misfit, const Cells& cells, const Share& share, double total) {
  const Cells::Edge& upper = cells.edges[share.end - 1];
  const bool is_mask = cells.edges.size() == 1 && upper.value == 0.5;
  const std::string edge = edge_text(cells, upper.value, 6);
  Miscount miscount{.low = -INFINITY, .high = upper.value, .expected_share = upper.below};
  std::string where = is_mask ? "0" : cat("below ", edge);
  double count = share.count;
  if (share.first > 0) {
    miscount.low = cells.edges[share.first - 1].value;
    miscount.expected_share = cells.probability(share.first);
    where = cat("in [", edge_text(cells, miscount.low, 6), ", ", edge, ')');
  } else if (upper.below > 0.5) {
    miscount = {.low = upper.value, .high = INFINITY, .expected_share = 1 - upper.below};
    where = is_mask ? "not 0" : cat(edge, " or more");
    count = total - count;
  }
  const auto percent = [](double part) { return cat(rounded(100 * part, 5), '%'); };
  misfit.text =
      cat(static_cast<int64_t>(count), " of ", static_cast<int64_t>(total), " values (",
          percent(count / total), ") are ", where, ", expected ",
          count_text(miscount.expected_share * total), " (", percent(miscount.expected_share), ')');
  miscount.repeats = repeats_to_show(count, miscount.expected_share, total);
  misfit.miscount = miscount;
  return misfit;
}

struct Moment {
  const char* name;
  double (*polynomial)(double z);
};

// Hermite polynomials, so that a fault in one moment does not drown in the noise of the others.
constexpr std::array<Moment, 4> kMoments = {
    {{"mean", [](double z) { return z; }},
     {"variance", [](double z) { return z * z; }},
     {"skewness", [](double z) { return z * z * z - 3 * z; }},
     {"kurtosis", [](double z) { return z * z * z * z - 6 * z * z + 6; }}}};

std::vector<double> normal_scores(const Cells& cells) {
  std::vector<double> scores;
  double below = 0;
  for (size_t cell = 0; cell < cells.count(); ++cell) {
    const double middle = std::clamp(below + cells.probability(cell) / 2, 1e-5, 1 - 1e-5);
    scores.push_back(-std::numbers::sqrt2 * boost::math::erfc_inv(2 * middle));
    below += cells.probability(cell);
  }
  return scores;
}

/// An upper bound on log E exp(tilt * score) over all distributions within the cells' bounds:
/// moving mass across an edge changes the sum by that mass times the step in exp there.
double log_moment_bound(const Cells& cells, const std::vector<double>& scores, double tilt) {
  double bound = 0;
  double previous = 0;
  for (size_t cell = 0; cell < cells.count(); ++cell) {
    const double weight = std::exp(tilt * scores[cell]);
    bound += cells.probability(cell) * weight;
    if (cell > 0) {
      const Cells::Edge& edge = cells.edges[cell - 1];
      bound += (weight - previous) * (edge.below - (weight > previous ? edge.least : edge.most));
    }
    previous = weight;
  }
  return std::log(bound);
}

}  // namespace

double binomial_tail(int64_t count, int64_t total, double p) {
  if (count <= 0 || !(p < 1)) return 1;
  return boost::math::ibeta(static_cast<double>(count), static_cast<double>(total - count + 1), p);
}

Misfit share_misfit(const Cells& cells, std::span<const int64_t> counts) {
  const double total = total_of(counts);
  const std::vector<Share> shares = shares_of(cells, counts);
  if (total == 0) return {};
  const Share* worst = nullptr;
  double surprise = 0;
  for (const Share& share : shares) {
    if (const double own = share.surprise(total); own > surprise) {
      surprise = own;
      worst = &share;
    }
  }
  if (worst == nullptr) return {};
  const auto tests = static_cast<double>(2 * shares.size());
  return described({std::min(1.0, tests * worst->tail(total)), surprise}, cells, *worst, total);
}

Misfit moment_misfit(const Cells& cells, std::span<const int64_t> counts) {
  const double total = total_of(counts);
  if (total == 0 || cells.count() <= 2) return {};
  const std::vector<double> z = normal_scores(cells);
  std::vector<double> scores(z.size());
  Misfit worst;
  for (const Moment& moment : kMoments) {
    std::ranges::transform(z, scores.begin(), moment.polynomial);
    double seen = 0;
    double expected = 0;
    double square = 0;
    for (size_t cell = 0; cell < cells.count(); ++cell) {
      seen += static_cast<double>(counts[cell]) * scores[cell] / total;
      expected += cells.probability(cell) * scores[cell];
      square += cells.probability(cell) * scores[cell] * scores[cell];
    }
    const double variance = square - expected * expected;
    if (variance <= 0) continue;
    // The bound holds at every tilt, so taking the best of several costs nothing.
    double tilt = std::clamp((seen - expected) / variance, -1.0, 1.0);
    for (int step = 0; step < 8; ++step, tilt /= 1.6) {
      const double surprise = total * (tilt * seen - log_moment_bound(cells, scores, tilt));
      if (surprise <= worst.surprise) continue;
      worst = {std::min(1.0, 2 * kMoments.size() * std::exp(-surprise)), surprise,
               cat("the ", moment.name, " of ", static_cast<int64_t>(total),
                   " values, as normal scores, is ", rounded(seen, 5), ", expected ",
                   rounded(std::abs(expected) < 1e-3 ? 0 : expected, 5)),
               moment.name};
    }
  }
  return worst;
}

}  // namespace rngcheck::contracts
