// A backward pass that computes a forward pass again draws what that pass drew.
#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "contracts/trace/gradients.hpp"
#include "contracts/trace/rules.hpp"
#include "contracts/trace/wording.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::contracts::trace {
namespace {

struct Mismatch {
  Id forward = kNone;
  /// The recomputed draws.
  std::vector<Id> draws;
};

class Replays {
 public:
  explicit Replays(const Trace& trace) : trace_(trace) {}

  /// Draws come in their order. Returns whether it is a recomputation.
  bool meet(Id index, std::map<Id, Mismatch>& by_block) {
    const Draw& draw = trace_.draws[index];
    const Site& site = trace_.site_of(draw);
    const Id form = trace_.op_of(draw).form;
    if (!draw.in_backward) {
      last_from_[{draw.stream, draw.start}] = index;
      if (draw.pass != kNone) {
        forward_.try_emplace({draw.pass, form, site.line}, index);
        forward_.try_emplace({draw.pass, form, kNone}, index);
      }
      return false;
    }
    if (draw.pass == kNone || draw.purpose != Draw::Purpose::program) return false;
    const Id forward = counterpart_of(draw);
    if (forward == kNone) return false;
    if (!replays_its_own(draw)) {
      const Site& own = trace_.site_of(trace_.draws[forward]);
      Mismatch& mismatch = by_block[own.block != kNone ? own.block : own.line];
      if (mismatch.draws.empty()) mismatch.forward = forward;
      mismatch.draws.push_back(index);
    }
    return true;
  }

 private:
  /// A draw of its forward pass that it stands for. Noise for the gradients stands for none.
  Id counterpart_of(const Draw& draw) const {
    const Site& site = trace_.site_of(draw);
    const bool builds_graph =
        site.is(Within::checkpoint) || (draw.has_grad && !trace_.passes[draw.pass].creates_graph);
    if (!builds_graph && !draw.is_rewound) return kNone;
    const Id form = trace_.op_of(draw).form;
    auto found = forward_.find({draw.pass, form, site.line});
    if (found != forward_.end()) return found->second;
    // An autograd function may spell its mask out again in its backward.
    found = forward_.find({draw.pass, form, kNone});
    const bool is_functions =
        found != forward_.end() && trace_.site_of(trace_.draws[found->second]).is(Within::function);
    return draw.is_rewound && is_functions ? found->second : kNone;
  }

  bool replays_its_own(const Draw& draw) {
    const auto found = last_from_.find({draw.stream, draw.start});
    if (found == last_from_.end()) return false;
    const Draw& forward = trace_.draws[found->second];
    const Pass& pass = trace_.passes[draw.pass];
    const uint64_t node = node_of(trace_, forward);
    const bool is_in_graph =
        forward.thread != pass.thread || (node >= pass.first_node && node <= pass.last_node);
    // Nested checkpoints replay a draw twice, but from different stacks. Where the forward pass
    // repeats itself, each repeat may be replayed.
    const bool is_first_replay = replayed_.insert({draw.pass, draw.site, found->second}).second;
    return is_in_graph && trace_.op_of(forward).form == trace_.op_of(draw).form &&
           (is_first_replay || is_drawn_twice(found->second));
  }

  bool is_drawn_twice(Id index) const {
    const Draw& draw = trace_.draws[index];
    if (draw.pass == kNone) return true;
    const Id first = forward_.at({draw.pass, trace_.op_of(draw).form, kNone});
    return std::any_of(trace_.draws.begin() + first, trace_.draws.begin() + index,
                       [&](const Draw& other) { return other.starts_with(draw); });
  }

  const Trace& trace_;
  std::map<std::pair<Id, int64_t>, Id> last_from_;
  /// The first draw by pass, op and line; with kNone, of any line.
  std::map<std::tuple<Id, Id, Id>, Id> forward_;
  std::set<std::tuple<Id, Id, Id>> replayed_;
};

Finding describe(const Trace& trace, Id block, Mismatch mismatch) {
  const Draw& draw = trace.draws[mismatch.draws.front()];
  const Generator& generator = trace.generators[draw.generator];
  Finding finding{.line = trace.lines[block], .is_on_gpu = is_on_gpu(trace, draw)};
  finding.seen =
      cat(name_of_op(trace, draw), " takes other numbers of ", name_of_generator(trace, draw),
          " in the backward pass than it took in the forward pass, so the gradients are of another "
          "function. It happens ",
          counted(std::ssize(mismatch.draws), "time"), '.');
  if (draw.is_rewound) {
    finding.cause = "the recomputation starts from another state than its forward pass did";
    finding.fix =
        "save the generator's state in each forward call, before it draws, and restore that one";
  } else if (generator.is_global && generator.kind.starts_with("torch")) {
    finding.cause = "the generator is not restored for the recomputation";
    finding.fix =
        "pass preserve_rng_state=True to checkpoint, with a tensor of that device among its "
        "arguments; in your own function, restore the forward pass's state inside fork_rng";
  } else {
    finding.cause = "checkpoint restores only PyTorch's default generators";
    finding.fix =
        "draw outside the recomputed block and pass the result in, or use PyTorch's default "
        "generator";
  }
  add_place(finding.places, trace, "drawn at", trace.draws[mismatch.forward].site);
  add_draws(finding.places, trace, mismatch.draws);
  if (trace.site_of(trace.draws[mismatch.forward]).block != kNone)
    finding.places.push_back({"block", finding.line});
  add_origin(finding.places, trace, trace.origin_of(draw));
  finding.draws = std::move(mismatch.draws);
  return finding;
}

}  // namespace

Judgement judge_recomputation(const Trace& trace) {
  Judgement judgement;
  std::map<Id, Mismatch> by_block;
  for (const Process& process : trace.processes) {
    if (std::none_of(trace.draws.begin() + process.first_draw,
                     trace.draws.begin() + process.end_draw,
                     [](const Draw& draw) { return draw.in_backward; }))
      continue;
    Replays replays(trace);
    for (Id i = process.first_draw; i < process.end_draw; ++i)
      judgement.judged += replays.meet(i, by_block) ? 1 : 0;
  }
  judgement.summary = judgement.judged == 0 ? "no backward pass recomputes a draw"
                                            : counted(judgement.judged, "recomputed draw");
  for (auto& [block, mismatch] : by_block)
    judgement.findings.push_back(describe(trace, block, std::move(mismatch)));
  return judgement;
}

}  // namespace rngcheck::contracts::trace
