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

/// A long trial is costly, and not worth trying if it only falls short of one that passed by a few
/// percent, and by multiples of 8.
bool is_just_short_of(Trial trial, const Trial& passed) {
  const auto is_near = [](int64_t extent, int64_t longer) {
    return extent <= longer && longer - extent <= longer / 50 && (longer - extent) % 8 == 0;
  };
  if (trial.size() <= 1 << 12 || !std::ranges::equal(trial.shape, passed.shape, is_near))
    return false;
  trial.shape = passed.shape;
  return trial == passed;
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
  std::vector<Trial> passed;
  while (true) {
    const std::vector<Trial> candidates = simpler_trials(trial, shapes);
    const auto next = std::ranges::find_if(candidates, [&](const Trial& candidate) {
      const auto covers = [&](const Trial& one) { return is_just_short_of(candidate, one); };
      if (watch.seconds() >= seconds || !tried.insert(to_text(candidate)).second ||
          std::ranges::any_of(passed, covers))
        return false;
      if (fails(candidate)) return true;
      passed.push_back(candidate);
      return false;
    });
    if (next == candidates.end()) return trial;
    trial = *next;
  }
}

}  // namespace rngcheck::contracts
