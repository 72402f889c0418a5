// A loader that is trained on takes new numbers in each epoch.
#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "contracts/trace/overlaps.hpp"
#include "contracts/trace/rules.hpp"
#include "contracts/trace/wording.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::contracts::trace {
namespace {

/// A loader that is made anew for each epoch is still the same one.
uint64_t series_of(const Trace& trace, const Epoch& epoch) {
  const Loader& loader = trace.loaders[epoch.loader];
  const Id line = trace.sites[loader.made != kNone ? loader.made : epoch.site].line;
  const Id model = epoch.pass != kNone ? trace.passes[epoch.pass].model : kNone;
  return circle_of(
      {epoch.process, model, line, loader.series, std::hash<std::string>()(loader.dataset)});
}

bool is_later_epoch(const Trace& trace, const Draw& first, const Draw& second) {
  const Epoch& earlier = trace.epochs[first.epoch];
  const Epoch& later = trace.epochs[second.epoch];
  // One endless iteration, over a sampler that starts again.
  if (first.epoch == second.epoch) {
    const auto next = std::ranges::lower_bound(later.batches, first.time, {}, &Moment::time);
    return first.starts_with(second) && next != later.batches.end() && next->time < second.time;
  }
  // A look at the first batch, unlike a loop that takes one from a new iterator at each step.
  const bool is_peek = earlier.batches.size() == 1 && !earlier.is_exhausted &&
                       (trace.sites[earlier.site].line != trace.sites[later.site].line ||
                        later.pass - earlier.pass > 1);
  if (earlier.end > later.time || is_peek || (earlier.pass == later.pass && later.pass != kNone))
    return false;
  // Two shuffles are the same only from the same start.
  return trace.is_fetch(second) || first.starts_with(second);
}

Finding describe(const Trace& trace, Repeat repeat) {
  const Draw& second = trace.draws[repeat.second];
  const Origin& origin = trace.origins[repeat.origin];
  Finding finding = finding_for(trace, std::move(repeat));
  std::set<Id> epochs;
  for (const Id draw : finding.draws) epochs.insert(trace.draws[draw].epoch);
  finding.seen = cat(trace.is_fetch(second) ? "the dataset's numbers" : "the shuffle",
                     " of an earlier epoch come", trace.is_fetch(second) ? "" : "s", " again, in ",
                     name_of_op(trace, second), " from ", name_of_generator(trace, second), ". ",
                     counted(std::ssize(epochs), "epoch"), " that are trained on overlap so.");
  const Id seeder = trace.threads[origin.thread].process;
  if (trace.site_of(second).is(Within::distributed_sampler)) {
    finding.cause = "a DistributedSampler shuffles by its epoch, which has not changed";
    finding.fix = "call sampler.set_epoch(epoch) before each epoch's iteration starts";
    finding.may_be_shared = false;
  } else if (origin.time < trace.epochs[second.epoch].time && seeder != trace.process_of(second) &&
             origin.generator != second.generator && trace.origin_of(second).time == origin.time) {
    finding.cause =
        "each epoch's workers get a new copy of a generator that never moves in their parent";
    finding.fix =
        "seed it in worker_init_fn from torch.utils.data.get_worker_info().seed, or draw from a "
        "global generator";
  } else if (origin.site != kNone &&
             (trace.processes[seeder].worker >= 0 || trace.sites[origin.site].is(Within::fetch))) {
    finding.cause = "the dataset's seed does not depend on the epoch";
    finding.fix =
        "put the epoch into the seed, or seed from torch.utils.data.get_worker_info().seed";
  } else {
    finding.cause = "the generator that the loader draws from is put back between epochs";
    finding.fix =
        "seed once; put a fixed seed for evaluation inside torch.random.fork_rng(), and keep the "
        "loader's generator from one epoch to the next";
  }
  return finding;
}

}  // namespace

Judgement judge_epochs(const Trace& trace) {
  std::vector<uint64_t> series;
  std::map<uint64_t, int> lengths;
  for (const Epoch& epoch : trace.epochs) ++lengths[series.emplace_back(series_of(trace, epoch))];
  std::vector<Candidate> trained;
  std::vector<Candidate> others;
  std::set<Id> epochs;
  for (Id i = 0; i < trace.draws.size(); ++i) {
    const Draw& draw = trace.draws[i];
    if (draw.epoch == kNone || draw.purpose != Draw::Purpose::program || draw.is_table) continue;
    const bool is_fetch = trace.is_fetch(draw);
    const bool is_shuffle = !is_fetch && !trace.site_of(draw).is(Within::worker_seed) &&
                            trace.process_of(draw) == trace.epochs[draw.epoch].process;
    if (!is_shuffle && (!is_fetch || draw.is_seed)) continue;
    // Only a second shuffle can be held to the first.
    const bool is_order = is_shuffle && trace.op_of(draw).is_permutation();
    if (lengths[series[draw.epoch]] < 2 && !is_order) continue;
    const uint64_t circle = circle_of({series[draw.epoch], is_fetch, trace.op_of(draw).family});
    (trace.is_trained_on(draw.epoch) ? trained : others)
        .push_back({circle, is_order ? kNone - 1 - i : draw.epoch, i});
    if (trace.is_trained_on(draw.epoch) && lengths[series[draw.epoch]] > 1)
      epochs.insert(draw.epoch);
  }
  const auto counts = [&](const Draw& first, const Draw& second) {
    return is_later_epoch(trace, first, second);
  };
  Judgement judgement{.judged = epochs.size() < 2 ? 0 : std::ssize(trained)};
  judgement.summary = judgement.judged == 0 ? "no loader that draws is trained on for two epochs"
                                            : cat(counted(judgement.judged, "draw"), " in ",
                                                  counted(std::ssize(epochs), "epoch"));
  for (Repeat& repeat : find_repeats(trace, trained, counts))
    judgement.findings.push_back(describe(trace, std::move(repeat)));
  if (!find_repeats(trace, others, counts).empty())
    judgement.notes.emplace_back("a loader that is not trained on repeats its numbers");
  return judgement;
}

}  // namespace rngcheck::contracts::trace
