// Two draws that feed one model's gradients take different numbers.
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

Finding describe(const Trace& trace, Repeat repeat) {
  const Draw& first = trace.draws[repeat.first];
  const Draw& second = trace.draws[repeat.second];
  const Origin& origin = trace.origins[repeat.origin];
  const Id first_pass = trace.processes[trace.process_of(second)].first_pass;
  Finding finding = finding_for(trace, std::move(repeat));
  finding.seen =
      cat(name_of_op(trace, second), " for backward pass ", second.pass - first_pass + 1,
          " takes numbers of ", name_of_generator(trace, second), " that ",
          first.pass == second.pass ? "the same pass" : cat("pass ", first.pass - first_pass + 1),
          " has had. ", finding.draws.size(), " draws that feed gradients overlap so.");
  if (origin.kind == Origin::Kind::restore) {
    finding.cause = "a generator is restored after training has drawn from it";
    finding.fix =
        "let training move the generator on: keep its draws outside fork_rng, and restore a state "
        "only with the weights that go with it";
  } else if (first.generator == second.generator) {
    finding.cause = "a generator is seeded again during training, as for an evaluation";
    finding.fix =
        "seed once; put a fixed seed for evaluation inside torch.random.fork_rng(), or give it a "
        "generator of its own";
  } else {
    finding.cause = "several generators are made from one seed or state";
    finding.fix = "make one generator and keep drawing from it, or give each a seed of its own";
  }
  return finding;
}

/// Those that an honest backward pass replays.
std::set<std::pair<Id, int64_t>> forward_starts(const Trace& trace, const Process& process) {
  std::set<std::pair<Id, int64_t>> starts;
  for (Id i = process.first_draw; i < process.end_draw; ++i) {
    if (!trace.draws[i].in_backward) starts.emplace(trace.draws[i].stream, trace.draws[i].start);
  }
  return starts;
}

}  // namespace

Judgement judge_reuse(const Trace& trace) {
  std::vector<Candidate> candidates;
  std::vector<Candidate> others;
  for (const Process& process : trace.processes) {
    std::set<std::pair<Id, int64_t>> replayed;
    for (Id i = process.first_draw; i < process.end_draw; ++i) {
      const Draw& draw = trace.draws[i];
      if (draw.purpose != Draw::Purpose::program || draw.epoch != kNone) continue;
      bool feeds = draw.feeds_gradients;
      if (draw.in_backward && draw.pass != kNone) {
        if (replayed.empty()) replayed = forward_starts(trace, process);
        if (replayed.contains({draw.stream, draw.start})) continue;
        // A recomputation with other numbers is for its own rule.
        feeds = !draw.has_grad && !trace.site_of(draw).is(Within::checkpoint);
      }
      // Two generators with one seed give a shuffle and a mask the same words, which does no harm.
      const Id family = trace.op_of(draw).family;
      if (feeds) {
        const Id model = trace.passes[draw.pass].model;
        candidates.push_back({circle_of({model, family}), i, i});
        candidates.push_back({circle_of({model, kNone, draw.generator}), i, i});
      }
      others.push_back({circle_of({trace.process_of(draw), family}), i, i});
    }
  }
  Judgement judgement{.judged = std::ssize(candidates) / 2, .summary = "no draw feeds gradients"};
  if (candidates.empty()) return judgement;
  judgement.summary = cat(counted(judgement.judged, "draw"), " that feed gradients, in ",
                          counted(std::ssize(trace.passes), "backward pass"));
  // An image and its label get one flip from a choice that is made twice.
  const auto counts = [&](const Draw& first, const Draw& second) {
    return first.pass != second.pass || first.generator != second.generator ||
           !(trace.is_choice(first) || trace.is_choice(second));
  };
  for (Repeat& repeat : find_repeats(trace, candidates, counts))
    judgement.findings.push_back(describe(trace, std::move(repeat)));
  if (!judgement.findings.empty()) return judgement;
  int64_t intended = 0;
  for_each_overlap(trace, others, [&](Id, Id) { ++intended; });
  if (intended > 0)
    judgement.notes.push_back(
        cat(counted(intended, "repeat"), " without gradients, or for other weights"));
  return judgement;
}

}  // namespace rngcheck::contracts::trace
