// The program draws only from generators that it has seeded.
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "contracts/trace/rules.hpp"
#include "contracts/trace/wording.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::contracts::trace {
namespace {

std::string fix_for(const Generator& generator) {
  const bool is_torch = generator.kind.starts_with("torch");
  if (!generator.is_global)
    return is_torch ? "call manual_seed on it" : "pass a seed where it is made";
  if (is_torch)
    return "call torch.manual_seed before the first draw, and before the model is built";
  return generator.kind == "python"
             ? "call random.seed before the first draw; a forked child needs its own call"
             : "call numpy.random.seed before the first draw";
}

Finding describe(const Trace& trace, std::vector<Id> draws) {
  const Draw& draw = trace.draws[draws.front()];
  const Origin& origin = trace.origin_of(draw);
  const bool is_fixed = origin.kind == Origin::Kind::fixed;
  Finding finding{.line = line_of(trace, origin.site != kNone ? origin.site : draw.site),
                  .is_on_gpu = is_on_gpu(trace, draw)};
  finding.seen =
      cat(name_of_generator(trace, draw), " was never seeded, and gives ",
          counted(std::ssize(draws), "draw"), ". The first is ", name_of_op(trace, draw), '.');
  finding.cause = is_fixed
                      ? "a new torch.Generator starts from one constant, whatever the job's seed"
                      : "it starts from the system's entropy, so no two runs are the same";
  finding.fix = fix_for(trace.generators[origin.generator]);
  add_draws(finding.places, trace, draws);
  add_origin(finding.places, trace, origin);
  finding.draws = std::move(draws);
  return finding;
}

}  // namespace

Judgement judge_seeded(const Trace& trace) {
  Judgement judgement;
  std::map<std::pair<Id, std::string>, std::vector<Id>> by_cause;
  std::map<Draw::Purpose, int64_t> excused;
  int64_t unknown = 0;
  for (Id i = 0; i < trace.draws.size(); ++i) {
    const Draw& draw = trace.draws[i];
    const Origin& origin = trace.origin_of(draw);
    if (origin.is_unseeded() && draw.purpose != Draw::Purpose::program) ++excused[draw.purpose];
    if (draw.purpose == Draw::Purpose::library) continue;
    ++(origin.kind == Origin::Kind::found ? unknown : judgement.judged);
    if (!origin.is_unseeded() || draw.purpose != Draw::Purpose::program) continue;
    // One call seeds PyTorch on all devices.
    const std::string framework = split(trace.generators[origin.generator].kind, '-').front();
    by_cause[origin.site != kNone ? std::pair(trace.sites[origin.site].line, std::string())
                                  : std::pair(kNone, framework)]
        .push_back(i);
  }
  judgement.summary = judgement.judged > 0 ? counted(judgement.judged, "draw")
                                           : "no draw is known to be from a seed, or not to be";
  if (unknown > 0)
    judgement.notes.push_back(
        cat(counted(unknown, "draw"), " from generators set up before the recording"));
  for (const auto& [purpose, count] : excused) {
    judgement.notes.push_back(
        cat(counted(count, "unseeded draw"), purpose == Draw::Purpose::library
                                                 ? " for a library's own use"
                                                 : " of weights that were then loaded"));
  }
  for (auto& [cause, draws] : by_cause)
    judgement.findings.push_back(describe(trace, std::move(draws)));
  return judgement;
}

}  // namespace rngcheck::contracts::trace
