#include "contracts/run/shrink.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "contracts/support/stopwatch.hpp"

namespace rngcheck::contracts {
namespace {

/// Faults come and go with the size, so besides bisecting this tries every tiny extent, and
/// keeps the remainder modulo 8.
std::set<int64_t> smaller_extents(int64_t extent, const Axis& axis) {
  std::set<int64_t> wanted(axis.choices.begin(), axis.choices.end());
  for (int64_t tiny = 1; tiny <= 16; ++tiny) wanted.insert(tiny);
  for (int64_t power = 16; power < extent; power *= 2)
    wanted.insert({power + extent % 8, power + 1});
  for (int64_t step = extent / 2; step > 0; step /= 2)
    wanted.insert({extent - step, extent - step / 8 * 8});
  std::set<int64_t> allowed;
  for (const int64_t candidate : wanted) {
    if (axis.fit(candidate) < extent) allowed.insert(axis.fit(candidate));
  }
  return allowed;
}

}  // namespace

std::vector<Trial> simpler_trials(const Trial& trial, const Shapes& shapes) {
  std::vector<Trial> simpler;
  const auto offer = [&](const auto& change) {
    Trial changed = trial;
    change(changed);
    if (changed != trial) simpler.push_back(std::move(changed));
  };
  if (shapes.any_rank) offer([](Trial& next) { next.shape = {next.size()}; });
  for (size_t axis = 0; axis < trial.shape.size(); ++axis) {
    for (const int64_t extent : smaller_extents(trial.shape[axis], shapes.axis(axis))) {
      offer([&](Trial& next) { next.shape[axis] = extent; });
    }
  }
  offer([](Trial& next) { next.placement = {}; });
  offer([](Trial& next) { next.placement.lead = std::min(next.placement.lead, 1); });
  offer([](Trial& next) { next.placement.lead = 0; });
  offer([](Trial& next) {
    next.placement = {.lead = next.placement.lead, .in_place = next.placement.in_place};
  });
  offer([](Trial& next) { next.placement.in_place = false; });
  offer([](Trial& next) { next.workers = 0; });
  offer([](Trial& next) { next.earlier.clear(); });
  offer([](Trial& next) { next.offset = 0; });
  offer([](Trial& next) { next.subsequence = 0; });
  offer([](Trial& next) { next.seed = 0; });
  offer([](Trial& next) { next.inputs = Inputs::ones; });
  return simpler;
}

Trial shrink(Trial trial, const Shapes& shapes, double seconds,
             const std::function<bool(const Trial&)>& fails) {
  const Stopwatch watch;
  std::set<std::string> tried;
  while (true) {
    const std::vector<Trial> candidates = simpler_trials(trial, shapes);
    const auto next = std::ranges::find_if(candidates, [&](const Trial& candidate) {
      return watch.seconds() < seconds && tried.insert(to_text(candidate)).second &&
             fails(candidate);
    });
    if (next == candidates.end()) return trial;
    trial = *next;
  }
}

}  // namespace rngcheck::contracts
