#include "contracts/statistics/group_fit.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <optional>
#include <string>
#include <utility>

#include "contracts/statistics/count_table.hpp"
#include "contracts/statistics/fit.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::contracts {

Tries Tries::of(double times, double successes, double chance, double slack) {
  return {times, successes, times * chance, times * std::max(chance - slack, 0.0),
          times * std::min(chance + slack, 1.0)};
}

Tries& Tries::operator+=(const Tries& other) {
  count += other.count;
  successes += other.successes;
  expected += other.expected;
  least += other.least;
  most += other.most;
  return *this;
}

std::string Tries::text(const std::string& what) const {
  return cat(std::llround(successes), " of ", std::llround(count), ' ', what, ", expected ",
             count_text(expected));
}

void WorstFit::test(const Cells& cells, const GroupCounts& group) {
  const auto total = std::accumulate(group.counts.begin(), group.counts.end(), int64_t{0});
  if (total == 0) return;
  Cells widened = cells;
  for (size_t i = 0; i < cells.edges.size(); ++i) {
    // Twice their share, as that is itself a count.
    const double slack = 2 * static_cast<double>(group.straddles[i]) / static_cast<double>(total);
    Cells::Edge& edge = widened.edges[i];
    edge.least = std::max(edge.least - slack, 0.0);
    edge.most = std::min(edge.most + slack, 1.0);
  }
  for (const Misfit& misfit :
       {share_misfit(widened, group.counts), moment_misfit(widened, group.counts)}) {
    offer(misfit.p_value, misfit.surprise, [&] {
      return Failure{.seen = cat("among ", group.name, ", ", misfit.text),
                     .picture = histogram(cells, group.counts, group.name),
                     .counts = cell_table(cells, group.counts)};
    });
  }
}

void WorstFit::test(const Tries& tries, const std::function<Failure()>& describe) {
  const double allowed =
      std::clamp(tries.successes, tries.least, std::max(tries.most, tries.least));
  const auto term = [](double seen, double expected) {
    return seen <= 0 ? 0 : seen * std::log(seen / std::max(expected, 1e-300));
  };
  const double surprise =
      term(tries.successes, allowed) + term(tries.count - tries.successes, tries.count - allowed);
  offer(2 * std::exp(-surprise), surprise, describe);
}

void WorstFit::offer(double p_value, double surprise, const std::function<Failure()>& describe) {
  ++tests_;
  if (p_value >= 1 || std::pair(p_value, -surprise) >= std::pair(p_value_, -surprise_)) return;
  p_value_ = p_value;
  surprise_ = surprise;
  worst_ = describe();
}

std::optional<Failure> WorstFit::failure(double alpha) const {
  if (p_value_ == 1 || p_value_ * tests_ > alpha) return std::nullopt;
  Failure failure = worst_;
  failure.seen += cat(" (p <= ", rounded(std::max(p_value_ * tests_, 1e-300), 1), ')');
  return failure;
}

}  // namespace rngcheck::contracts
