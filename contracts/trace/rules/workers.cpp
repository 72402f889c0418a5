// The workers of a loader, or of a pool, take different numbers.
#include <algorithm>
#include <cstdint>
#include <set>
#include <utility>
#include <vector>

#include "contracts/trace/overlaps.hpp"
#include "contracts/trace/rules.hpp"
#include "contracts/trace/wording.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::contracts::trace {
namespace {

/// The process had it from its parent, or from running its parent's module again.
bool is_copy(const Trace& trace, const Origin& origin, const Draw& draw) {
  const bool is_from_import =
      origin.site != kNone && trace.sites[origin.site].is(Within::spawn_import);
  return is_from_import || trace.threads[origin.thread].process != trace.process_of(draw);
}

/// Children that seed themselves alike, or train models of their own, mean to.
bool is_pool_draw(const Trace& trace, const Process& process, const Draw& draw) {
  const Site& site = trace.site_of(draw);
  const Origin& origin = trace.origin_of(draw);
  return process.worker < 0 && process.rank < 0 && process.first_pass == process.end_pass &&
         draw.purpose == Draw::Purpose::program && !draw.is_seed && !site.is(Within::initialiser) &&
         !site.is(Within::spawn_import) &&
         (is_copy(trace, origin, draw) || (origin.is_unseeded() && origin.site == kNone));
}

Finding describe(const Trace& trace, Repeat repeat) {
  const Draw& first = trace.draws[repeat.first];
  const Draw& second = trace.draws[repeat.second];
  const Origin& origin = trace.origins[repeat.origin];
  Finding finding = finding_for(trace, std::move(repeat));
  const auto [low, high] = std::pair(std::min(trace.process_of(first), trace.process_of(second)),
                                     std::max(trace.process_of(first), trace.process_of(second)));
  finding.seen = cat(name_of_process(trace, low), " and ", name_of_process(trace, high),
                     " take the same numbers of ", name_of_generator(trace, second), ", in ",
                     name_of_op(trace, second), ". ", finding.draws.size(), " draws overlap so.");
  if (second.epoch == kNone) {
    finding.cause = "each process gets a copy of the generator";
    finding.fix =
        "seed a generator for each task, as from numpy.random.SeedSequence(seed).spawn(n)";
  } else if (is_copy(trace, origin, second)) {
    finding.cause =
        "each worker gets a copy of the generator, and the loader seeds only the global ones";
    finding.fix =
        "seed it in worker_init_fn from torch.utils.data.get_worker_info().seed, or draw from a "
        "global generator";
  } else {
    finding.cause = "each worker is given the same seed";
    finding.fix =
        "seed from torch.utils.data.get_worker_info().seed, which differs by worker and by epoch";
  }
  return finding;
}

}  // namespace

Judgement judge_workers(const Trace& trace) {
  std::vector<Candidate> candidates;
  std::set<Id> workers;
  for (Id p = 0; p < trace.processes.size(); ++p) {
    const Process& process = trace.processes[p];
    for (Id i = process.first_draw; i < process.end_draw; ++i) {
      const Draw& draw = trace.draws[i];
      const Id family = trace.op_of(draw).family;
      if (process.worker >= 0 && trace.is_augmentation(draw)) {
        candidates.push_back({circle_of({draw.epoch, family}), p, i});
      } else if (p > 0 && is_pool_draw(trace, process, draw)) {
        const auto parent = static_cast<uint64_t>(process.parent_pid);
        candidates.push_back({circle_of({parent, trace.site_of(draw).line, family}), p, i});
      } else {
        continue;
      }
      workers.insert(p);
    }
  }
  if (workers.size() < 2) return {.summary = "no two workers draw"};
  Judgement judgement{.judged = std::ssize(candidates)};
  judgement.summary = cat(counted(judgement.judged, "draw"), " in ", workers.size(), " workers");
  std::vector<Repeat> repeats = find_repeats(trace, candidates);
  drop_repeated_items(trace, candidates, repeats);
  for (Repeat& repeat : repeats) judgement.findings.push_back(describe(trace, std::move(repeat)));
  return judgement;
}

}  // namespace rngcheck::contracts::trace
