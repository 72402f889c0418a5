#include "contracts/trace/forgotten.hpp"

#include <algorithm>
#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "contracts/trace/wording.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::contracts::trace {
namespace {

constexpr const char* kFixForWorkers =
    "resume at the end of an epoch with workers that are not persistent, or seed each item from "
    "its index and the epoch";

bool trains(const Trace& trace, const Draw& draw) {
  return draw.feeds_gradients || trace.is_trained_on(draw.epoch);
}

bool is_in_worker(const Trace& trace, const Draw& draw) {
  return trace.processes[trace.process_of(draw)].worker >= 0;
}

/// How a generator of the resumed run set out.
struct Restart {
  /// Its last restore before the first step.
  const Origin* restore = nullptr;
  /// Its next draw, and the whole run's from that position.
  const Draw* next = nullptr;
  const Draw* in_whole = nullptr;
};

Restart restart_of(const Trace& whole, const Trace& resumed, const Draw& draw) {
  Restart restart;
  const Process& process = resumed.processes[resumed.process_of(draw)];
  const Time first_step =
      process.first_pass < process.end_pass ? resumed.passes[process.first_step].time : draw.time;
  for (const Origin& origin : resumed.origins) {
    if (origin.generator == draw.generator && origin.kind == Origin::Kind::restore &&
        origin.time <= first_step)
      restart.restore = &origin;
  }
  if (restart.restore == nullptr) return restart;
  const auto next = std::ranges::find_if(resumed.draws, [&](const Draw& each) {
    return each.generator == draw.generator && each.time >= restart.restore->time;
  });
  if (next == resumed.draws.end()) return restart;
  restart.next = &*next;
  const auto found = std::ranges::find_if(whole.draws, [&](const Draw& each) {
    return each.mark == next->mark && each.index == next->index &&
           whole.generators[each.generator].kind == resumed.generators[draw.generator].kind;
  });
  if (found != whole.draws.end()) restart.in_whole = &*found;
  return restart;
}

bool has_persistent_workers(const Trace& trace) {
  return std::ranges::any_of(trace.epochs, [](const Epoch& epoch) {
    return epoch.pass != kNone && !epoch.worker_pids.empty() && epoch.seed_draw == kNone;
  });
}

void explain(const Trace& whole, const Trace& resumed, const Draw& draw, const Restart& restart,
             Finding& finding) {
  const Origin& origin = resumed.origin_of(draw);
  const Site& site = resumed.site_of(draw);
  const auto say = [&](const char* cause, const char* fix) {
    finding.cause = cause;
    finding.fix = fix;
  };
  if (is_in_worker(resumed, draw) ||
      (site.is(Within::worker_seed) && has_persistent_workers(whole))) {
    say("workers start afresh, and their generators are in no checkpoint", kFixForWorkers);
  } else if (site.is(Within::distributed_sampler)) {
    say("the sampler is at another epoch",
        "keep the epoch in the checkpoint, and pass it to set_epoch");
  } else if (restart.restore == nullptr) {
    say(origin.is_unseeded() ? "it is neither seeded nor restored"
                             : "its state is not restored, so it starts again from its seed",
        "save its state with the checkpoint, and restore that before the first step");
  } else if (restart.restore->time > draw.time) {
    say("it is restored, but only after this draw, as when a run resumes within an epoch",
        site.is(Within::worker_seed) ? kFixForWorkers
                                     : "resume at the end of an epoch, or give the loader a "
                                       "generator of its own that is seeded from the epoch");
  } else if (origin.time > restart.restore->time) {
    say("it is restored, and then seeded again", "seed first, and restore last");
  } else if (restart.in_whole != nullptr && !trains(whole, *restart.in_whole) &&
             trains(resumed, *restart.next)) {
    say("the first run drew from it between the save and the next step, and the resumed run does "
        "not",
        "save after that draw, or make it inside fork_rng or from a generator of its own; a "
        "validation loader draws a seed too");
    finding.seen += cat(" The first run drew ", name_of_op(whole, *restart.in_whole), " there.");
    add_place(finding.places, whole, "first run", restart.in_whole->site);
  } else {
    say("it is restored, but not to where it was for this draw, or something draws from it in "
        "between",
        "restore it last, after the model is built; to resume within an epoch, also keep its state "
        "from that epoch's start for the loader");
  }
}

/// A few that one line makes, each with its own seed, are told apart. Those made for each step are
/// not.
std::map<std::string, std::vector<Id>> by_generator(const Trace& resumed,
                                                    const std::set<Id>& astray) {
  std::map<std::string, std::vector<Id>> by_name;
  for (const Id i : astray) {
    const Draw& draw = resumed.draws[i];
    // Its seed was drawn from a generator that is named already.
    if (astray.contains(resumed.origin_of(draw).source)) continue;
    by_name[cat(name_of_generator(resumed, draw),
                is_in_worker(resumed, draw) ? " in the loader's workers" : "")]
        .push_back(i);
  }
  constexpr size_t kMostToldApart = 8;
  std::map<std::string, std::vector<Id>> apart;
  for (auto& [name, draws] : by_name) {
    const Draw& first = resumed.draws[draws.front()];
    std::map<std::string, std::vector<Id>> by_seed;
    bool are_long_lived = true;
    for (const Id i : draws) {
      if (resumed.process_of(resumed.draws[i]) != resumed.process_of(first)) break;
      const Origin& made =
          resumed.origins[resumed.generators[resumed.draws[i].generator].first_origin];
      are_long_lived &= made.time <= first.time;
      by_seed[cat(name, " with seed ", made.seed)].push_back(i);
    }
    if (are_long_lived && by_seed.size() > 1 && by_seed.size() <= kMostToldApart) {
      apart.merge(by_seed);
    } else {
      apart[name] = std::move(draws);
    }
  }
  return apart;
}

}  // namespace

std::vector<Finding> find_forgotten(const Trace& whole, const Trace& resumed,
                                    const std::set<Id>& astray) {
  std::vector<Finding> findings;
  // They set out right, and may only have followed a path that another generator chose.
  std::vector<Finding> followers;
  for (const auto& [name, draws] : by_generator(resumed, astray)) {
    const Draw& draw = resumed.draws[draws.front()];
    const Restart restart = restart_of(whole, resumed, draw);
    Finding finding{.line = line_of(resumed, draw.site), .is_on_gpu = is_on_gpu(resumed, draw)};
    finding.seen =
        cat("the checkpoint did not bring back ", name, ": from ", name_of_op(resumed, draw),
            " on, it gives other numbers than in the first run.");
    add_draws(finding.places, resumed, draws);
    add_origin(finding.places, resumed, resumed.origin_of(draw));
    if (restart.restore != nullptr) add_origin(finding.places, resumed, *restart.restore);
    explain(whole, resumed, draw, restart, finding);
    const bool set_out_right = restart.in_whole != nullptr && restart.restore->time <= draw.time &&
                               resumed.origin_of(draw).time <= restart.restore->time &&
                               trains(whole, *restart.in_whole) == trains(resumed, *restart.next) &&
                               !resumed.site_of(*restart.next).is(Within::initialiser) &&
                               restart.next->epoch == kNone;
    (set_out_right ? followers : findings).push_back(std::move(finding));
  }
  return findings.empty() ? followers : findings;
}

}  // namespace rngcheck::contracts::trace
