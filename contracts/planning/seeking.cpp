#include "contracts/planning/seeking.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>

#include "contracts/calling/rig.hpp"
#include "contracts/planning/trial_planner.hpp"
#include "contracts/support/stopwatch.hpp"

namespace rngcheck::contracts {
namespace {

double seconds_at(Target target, Trial trial, uint64_t offset) {
  trial.offset = offset;
  Rig rig(target, trial);
  // The least of a few, since a busy machine only ever adds time.
  double least = INFINITY;
  for (int i = 0; i < 3; ++i) {
    const Stopwatch watch;
    rig.run(*rig.start());
    least = std::min(least, watch.seconds());
  }
  return least;
}

}  // namespace

std::optional<std::string> seek_obstacle(Context& context, Target target) {
  if (!target.subject.info.has_offset) return kNoOffset;
  const char* const too_slow = "the time of a call grows with its offset";
  if (target.subject.info.seeking == Seeking::jumps) return std::nullopt;
  if (target.subject.info.seeking == Seeking::steps) return too_slow;
  TrialPlanner planner(context);
  if (planner.reachable(UINT64_MAX) == 0) return "no call advances its offset";
  const Trial trial =
      planner.plain(planner.informative_size(context.info().observed.front().output));
  const double near = seconds_at(target, trial, planner.reachable(1024));
  for (int bits = 12; bits <= 30; bits += 3) {
    const double far = seconds_at(target, trial, planner.reachable(uint64_t{1} << bits));
    if (far > 8 * near + 0.02) return too_slow;
  }
  return std::nullopt;
}

}  // namespace rngcheck::contracts
