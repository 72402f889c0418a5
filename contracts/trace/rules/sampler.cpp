// The ranks' DistributedSamplers shuffle alike, so that their shards make up the dataset.
#include <cstdint>
#include <map>
#include <tuple>
#include <utility>

#include "contracts/trace/rules.hpp"
#include "contracts/trace/wording.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::contracts::trace {
namespace {

Finding describe(const Trace& trace, const Shard& first, const Shard& second) {
  const Draw& draw = trace.draws[second.draw];
  const auto told = [&](const Shard& shard) {
    return cat(name_of_process(trace, shard.process), " shuffles with seed ",
               trace.origin_of(trace.draws[shard.draw]).seed, " at epoch ", shard.epoch);
  };
  Finding finding{.line = line_of(trace, second.made != kNone ? second.made : second.site)};
  finding.seen = cat(told(first), ", and ", told(second),
                     ". Some items then go to several ranks, and others to none.");
  if (first.epoch != second.epoch) {
    finding.cause = "the ranks give set_epoch different numbers, or only some call it";
    finding.fix = "call sampler.set_epoch(epoch) on every rank, with the same epoch";
  } else if (trace.generators[draw.generator].is_global) {
    finding.cause = "the sampler shuffles with a global generator, which differs by rank";
    finding.fix = "shuffle with a generator that every rank seeds with the same seed + epoch";
  } else {
    finding.cause = "the sampler's seed depends on the rank";
    finding.fix = "give DistributedSampler the same seed on every rank";
  }
  for (const Shard* shard : {&first, &second}) {
    add_place(finding.places, trace, "drawn at", trace.draws[shard->draw].site);
    add_place(finding.places, trace, "sampler", shard->made);
    add_place(finding.places, trace, "set_epoch", shard->set_epoch);
  }
  if (second.items > 0) add_origin(finding.places, trace, trace.origin_of(draw));
  add_loader(finding.places, trace, draw.epoch);
  return finding;
}

}  // namespace

Judgement judge_sampler(const Trace& trace) {
  // By process or job, the line that iterates, the number of ranks, the dataset's length, and
  // whether it is trained on.
  using Series = std::tuple<Id, Id, int64_t, int64_t, bool>;
  std::map<Series, int64_t> turns;
  std::map<std::pair<Series, int64_t>, const Shard*> firsts;
  std::map<Id, Finding> by_line;
  Judgement judgement;
  for (const Shard& shard : trace.shards) {
    const Id job = trace.processes[shard.process].job;
    if (job == kNone || shard.replicas < 2 || shard.draw == kNone) continue;
    const Draw& draw = trace.draws[shard.draw];
    Series series{shard.process, trace.sites[shard.site].line, shard.replicas,
                  trace.op_of(draw).count, trace.is_trained_on(draw.epoch)};
    const int64_t turn = turns[series]++;
    std::get<0>(series) = job;
    const auto [entry, is_first] = firsts.try_emplace({series, turn}, &shard);
    if (is_first) continue;
    ++judgement.judged;
    const Shard& first = *entry->second;
    if (draw.starts_with(trace.draws[first.draw])) continue;
    const Id line = trace.sites[shard.made != kNone ? shard.made : shard.site].line;
    if (!by_line.contains(line)) by_line[line] = describe(trace, first, shard);
    by_line[line].draws.insert(by_line[line].draws.end(), {first.draw, shard.draw});
  }
  judgement.summary = judgement.judged == 0
                          ? "no two ranks shuffle with a DistributedSampler"
                          : cat(counted(judgement.judged, "shuffle"), " held to another rank's");
  for (auto& [line, finding] : by_line) judgement.findings.push_back(std::move(finding));
  return judgement;
}

}  // namespace rngcheck::contracts::trace
