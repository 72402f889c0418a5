#include <algorithm>
#include <bit>
#include <cstdint>
#include <iterator>
#include <optional>
#include <vector>

#include "contracts/checks/huge_calls.hpp"
#include "contracts/checks/requirements.hpp"
#include "contracts/planning/pairings.hpp"
#include "contracts/planning/seeking.hpp"
#include "contracts/planning/trial_planner.hpp"

namespace rngcheck::contracts {
namespace {

using Kind = Experiment::Kind;

/// The two outputs that an offset wrapping or stalling at `edge` would make alike.
Pairing pairing_at(Context& context, const Trial& trial, uint64_t edge, uint64_t granule) {
  const Kind kind = trial.experiment.kind;
  Trial far = trial;
  far.offset += edge;
  if (kind == Kind::stalls) {
    Pairing pairing = calls_in_a_row(context.target, far, far.shape);
    pairing.x_name = cat("the call at offset ", far.offset);
    return pairing;
  }
  if (kind == Kind::stalls_within) {
    Pairing pairing = one_call(context.target, far);
    pairing.x_name = pairing.y_name = cat("the call at offset ", far.offset);
    return pairing;
  }
  if (kind == Kind::straddles) {
    far.offset -= std::min(edge, context.subject().advance(trial) / 2 / granule * granule);
  }
  return separate_calls(context.target, trial, far);
}

struct Edge {
  uint64_t granule;
  /// The least offset that calls can reach and that is a multiple of the trial's power of two.
  uint64_t offset;
};

Edge edge_of(Context& context, const Trial& trial) {
  const uint64_t granule = offset_granule(context.target, trial.setting);
  if (granule == 0) throw NotCovered("no call advances its offset");
  const uint64_t odd_part = granule >> std::countr_zero(granule);
  int bits =
      static_cast<int>(std::min<uint64_t>(std::max<uint64_t>(trial.experiment.amount, 31), 62));
  const int odd_bits = static_cast<int>(std::bit_width(odd_part));
  if (const int most = context.info().offset_bits; most < 64)
    bits = std::min(bits, most - odd_bits);
  if (bits < 0 || odd_bits + bits > 63) throw NotCovered("its offsets cannot reach that edge");
  return {granule, std::max(granule, odd_part << bits)};
}

std::optional<Failure> check_offsets(Context& context, const Trial& trial) {
  const Edge edge = edge_of(context, trial);
  auto failure =
      check_pairing(context, trial, pairing_at(context, trial, edge.offset, edge.granule),
                    "the offset or a counter passes through 32 bits or a float, or loses a carry");
  if (!failure) return std::nullopt;
  const uint64_t nearby = (64 * context.subject().advance(trial) / edge.granule + 1) * edge.granule;
  Context lenient = context;
  lenient.alpha = 1e-3;
  if (check_pairing(lenient, trial, pairing_at(context, trial, nearby, edge.granule), "")) {
    throw NotCovered("the same happens at small offsets; see disjoint and independent");
  }
  return failure;
}

std::optional<Failure> check(Context& context, const Trial& trial) {
  if (trial.experiment.kind == Kind::counts) return check_huge_call(context, trial);
  if (!context.info().has_offset) throw DoesNotApply(kNoOffset);
  return check_offsets(context, trial);
}

void elaborate(Context& context, const Trial& trial, Failure& failure) {
  if (trial.experiment.kind == Kind::counts) return;
  const Edge edge = edge_of(context, trial);
  failure.picture =
      correlation_picture(pairing_at(context, trial, edge.offset, edge.granule), trial.seed);
}

std::vector<Trial> plan(Context& context) {
  TrialPlanner planner(context);
  std::vector<Trial> trials;
  const bool thorough = context.effort == Effort::thorough;
  const std::optional<std::string> obstacle = seek_obstacle(context, context.target);
  if (obstacle == kNoOffset && !thorough) throw DoesNotApply(kNoOffset);
  if (obstacle && !thorough) throw NotCovered(*obstacle);
  if (obstacle) {
    context.notes.insert(cat("no far offsets: ", *obstacle));
  } else {
    const int output = planner.random_outputs().front();
    const auto add = [&](int64_t n, Kind kind, uint64_t bits) {
      trials.push_back(planner.plain(n, output));
      trials.back().experiment = {kind, bits};
    };
    const int64_t base = planner.informative_size(output);
    // 2^34 words are 2^32 blocks of Philox.
    const int highest = std::min(thorough ? 36 : 34, context.info().offset_bits - 1);
    const int lowest = std::min(31, highest);
    for (int bits = lowest; bits <= highest; ++bits) {
      for (Kind kind : {Kind::wraps, Kind::straddles, Kind::stalls, Kind::stalls_within})
        add(base, kind, bits);
      add(base + 3, Kind::wraps, bits);
      add(20, Kind::stalls, bits);
    }
    // Long calls may have a code path of their own. Whatever wraps sooner wraps at 2^34 too.
    if (context.effort != Effort::quick) {
      for (const int64_t n : {planner.times_informative(32, output), int64_t{1} << 20})
        add(n, Kind::wraps, 34);
    }
    context.notes.insert(lowest == highest ? cat("offsets about 2^", highest)
                                           : cat("offsets from 2^31 to 2^", highest));
  }
  if (thorough) {
    std::ranges::copy(huge_trials(context, planner), std::back_inserter(trials));
  } else {
    context.notes.insert(cat("element counts past 2^31 need ", context.spelling.of("thorough")));
  }
  drop_repeats(trials);
  return trials;
}

}  // namespace

Contract width_contract() {
  return {.name = "width",
          .holds_when = "nothing wraps at 2^31 or 2^32: offsets, element counts",
          .scope = Scope::sampled_backend,
          .experiments = {Kind::wraps, Kind::straddles, Kind::stalls, Kind::stalls_within,
                          Kind::counts},
          .needs = {{Kind::wraps, 0.5}},
          .require = require_random,
          .plan = plan,
          .check = check,
          .elaborate = elaborate,
          .draws_pictures = true,
          .has_huge_calls = true};
}

}  // namespace rngcheck::contracts
