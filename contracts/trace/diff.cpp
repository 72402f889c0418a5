#include "contracts/trace/diff.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "contracts/trace/overlaps.hpp"
#include "contracts/trace/pairing.hpp"
#include "contracts/trace/parting.hpp"
#include "contracts/trace/wording.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::contracts::trace {
namespace {

/// The draws of one thread of one process, in each run.
using Lane = std::array<std::vector<Id>, 2>;
using Sides = std::array<Side, 2>;

/// A task that seeds itself may go to any thread or process of a pool.
std::optional<uint64_t> task_key(const Side& side, const Draw& draw) {
  const Trace& trace = side.trace;
  const bool is_in_pool =
      trace.threads[draw.thread].name != "MainThread" || side.has_siblings(trace.process_of(draw));
  const Origin& origin = trace.origin_of(draw);
  if (!is_in_pool || (origin.thread != draw.thread && trace.generators[draw.generator].is_global))
    return std::nullopt;
  return circle_of(
      {side.statement_of(draw), draw.mark, draw.index, static_cast<uint64_t>(draw.words)});
}

/// `agreed` gets the draws that are left out as both runs have them, on whichever thread.
std::map<std::string, Lane> lanes_of(const Sides& sides, int64_t& agreed) {
  std::array<std::unordered_map<uint64_t, int64_t>, 2> tasks;
  for (size_t s = 0; s < 2; ++s) {
    for (const Draw& draw : sides.at(s).trace.draws) {
      if (const auto key = task_key(sides.at(s), draw)) ++tasks.at(s)[*key];
    }
  }
  std::map<std::string, Lane> lanes;
  for (size_t s = 0; s < 2; ++s) {
    const Side& side = sides.at(s);
    std::vector<Lane*> by_thread(side.trace.threads.size());
    for (Id i = 0; i < side.trace.draws.size(); ++i) {
      const Draw& draw = side.trace.draws[i];
      if (!side.matters(draw)) continue;
      if (const auto key = task_key(side, draw); key && tasks.at(1 - s)[*key]-- > 0) {
        agreed += s == 0 ? 1 : 0;
        continue;
      }
      const Thread& thread = side.trace.threads[draw.thread];
      Lane*& lane = by_thread[draw.thread];
      if (lane == nullptr) {
        lane = &lanes[cat(side.role_of(thread.process),
                          thread.name == "MainThread" ? "" : cat("'s thread ", thread.name))];
      }
      lane->at(s).push_back(i);
    }
  }
  return lanes;
}

class LaneComparison {
 public:
  LaneComparison(const Sides& sides, const Lane& lane) : sides_(sides), lane_(lane) {}

  std::optional<Parting> parting() const {
    size_t at = 0;
    while (at < common() && difference_at(at) == Difference::none) ++at;
    const size_t longer = lane_[0].size() > common() ? 0 : 1;
    if (at == common() && (lane_.at(longer).size() == at || is_cut_short(longer))) return {};
    // An extra draw that looks like the next one shows in the numbers only later.
    std::set<std::pair<uint64_t, uint64_t>> edited;
    for (size_t i = 0; i <= at && i < common(); ++i) {
      const std::pair statements(statement(0, i), statement(1, i));
      if (statements.first == statements.second || !edited.insert(statements).second) continue;
      if (const auto side = side_with_extra(i)) return at_index(i, side);
    }
    return at_index(at, at == common() ? std::optional(longer) : std::nullopt);
  }

  size_t common() const { return std::min(lane_[0].size(), lane_[1].size()); }

 private:
  const Draw& draw(size_t side, size_t i) const {
    return sides_.at(side).trace.draws[lane_.at(side)[i]];
  }
  uint64_t statement(size_t side, size_t i) const {
    return sides_.at(side).statement_of(draw(side, i));
  }
  Difference difference_at(size_t i) const {
    return difference_between(sides_[0].trace, draw(0, i), sides_[1].trace, draw(1, i));
  }

  /// How far workers load ahead of a loop that stops early is a matter of timing.
  bool is_cut_short(size_t longer) const {
    const Trace& trace = sides_.at(longer).trace;
    const Draw& extra = draw(longer, common());
    const bool is_ahead = trace.processes[trace.process_of(extra)].worker >= 0 &&
                          !trace.epochs[extra.epoch].is_exhausted;
    return is_ahead || sides_.at(1 - longer).trace.stopped > 0;
  }

  /// The side that falls into step with the other once some of its draws from `at` on are left out.
  std::optional<size_t> side_with_extra(size_t at) const {
    constexpr size_t kMostExtra = 10'000;
    constexpr size_t kEnoughInStep = 64;
    std::optional<size_t> best;
    size_t longest = 0;
    const size_t longer = lane_[0].size() > lane_[1].size() ? 0 : 1;
    for (size_t extra = 1; extra <= kMostExtra && longest < kEnoughInStep; ++extra) {
      for (const size_t side : {longer, 1 - longer}) {
        size_t run = 0;
        while (run < kEnoughInStep && at + extra + run < lane_.at(side).size() &&
               at + run < lane_.at(1 - side).size() &&
               statement(side, at + extra + run) == statement(1 - side, at + run))
          ++run;
        if (run <= longest) continue;
        longest = run;
        best = side;
      }
    }
    return best;
  }

  Parting at_index(size_t at, std::optional<size_t> extra) const {
    Parting parting{.agreed = static_cast<int64_t>(at), .side_with_extra = extra};
    for (size_t side = 0; side < 2; ++side) {
      if (at < lane_.at(side).size()) parting.draws.at(side) = &draw(side, at);
    }
    return parting;
  }

  const Sides& sides_;
  const Lane& lane_;
};

/// Only the times of one run can be compared. What only the second has goes last.
std::pair<bool, Time> order_of(const Trace& first, const Lane& lane, const Parting& parting) {
  if (parting.draws[0] != nullptr) return {false, parting.draws[0]->time};
  if (!lane[0].empty()) return {false, first.draws[lane[0].back()].time + 1};
  return {true, parting.draws[1]->time};
}

}  // namespace

Judgement judge_diff(const Trace& first, const Trace& second) {
  const Sides sides = {Side(first), Side(second)};
  Judgement judgement;
  std::optional<std::pair<bool, Time>> earliest;
  const std::map<std::string, Lane> lanes = lanes_of(sides, judgement.judged);
  for (const auto& [name, lane] : lanes) {
    const LaneComparison comparison(sides, lane);
    judgement.judged += static_cast<int64_t>(comparison.common());
    const std::optional<Parting> parting = comparison.parting();
    if (!parting || (earliest && *earliest <= order_of(first, lane, *parting))) continue;
    earliest = order_of(first, lane, *parting);
    judgement.findings = {describe_parting(first, second, *parting, lanes.size() > 1 ? name : "")};
  }
  judgement.summary = judgement.judged == 0
                          ? "neither run draws"
                          : cat("the runs agree in all ", counted(judgement.judged, "draw"),
                                ", so any difference between them is not in the random numbers");
  return judgement;
}

}  // namespace rngcheck::contracts::trace
