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
  /// Draws, and those that were to replay them.
  std::vector<Id> forward;
  std::vector<Id> draws;
};

/// The only kind that `checkpoint` can restore.
bool is_default(const Trace& trace, const Draw& draw) {
  const Generator& generator = trace.generators[draw.generator];
  return generator.is_global && generator.kind.starts_with("torch");
}

/// Of one process.
class Replays {
 public:
  explicit Replays(const Trace& trace) : trace_(trace) {}

  /// Draws come in their order. Returns whether it is a recomputation.
  bool meet(Id index) {
    const Draw& draw = trace_.draws[index];
    if (!draw.in_backward) {
      last_from_[{draw.stream, draw.start}] = index;
      if (draw.pass != kNone) forward_of(draw).push_back(index);
      return false;
    }
    if (draw.pass == kNone || draw.purpose != Draw::Purpose::program || !is_recomputation(draw))
      return false;
    if (!replays_its_own(draw)) astray_.push_back(index);
    return true;
  }

  /// Each is put down to a draw of its forward pass that nothing has replayed.
  void blame(std::map<Id, Mismatch>& by_line) {
    for (const Id index : astray_) {
      const Draw& draw = trace_.draws[index];
      const Id forward = std::ranges::max(forward_of(draw), {}, [&](Id each) {
        const Site& site = trace_.site_of(trace_.draws[each]);
        return std::tuple(site.line == trace_.site_of(draw).line || site.block != kNone,
                          !accounted_for_.contains(each), site.line == trace_.site_of(draw).line);
      });
      accounted_for_.insert(forward);
      const Site& site = trace_.site_of(trace_.draws[forward]);
      Mismatch& mismatch =
          by_line[site.block != kNone && is_default(trace_, draw) ? site.block : site.line];
      mismatch.forward.push_back(forward);
      mismatch.draws.push_back(index);
    }
  }

 private:
  /// The draws of its forward pass with the same op, shape and dtype.
  std::vector<Id>& forward_of(const Draw& draw) {
    return forward_[{draw.pass, trace_.op_of(draw).form}];
  }

  /// Unlike noise for the gradients, which neither builds a graph nor goes back in its stream.
  bool is_recomputation(const Draw& draw) {
    const Site& site = trace_.site_of(draw);
    const bool builds_graph =
        site.is(Within::checkpoint) || (draw.has_grad && !trace_.passes[draw.pass].creates_graph);
    return std::ranges::any_of(forward_of(draw), [&](Id each) {
      const Draw& forward = trace_.draws[each];
      const Site& own = trace_.site_of(forward);
      // A block with no line of the user's in it comes under the line that calls backward.
      if (builds_graph || draw.is_rewound) return own.line == site.line || own.block != kNone;
      // An autograd function that spells its mask out again.
      const Op& op = trace_.op_of(draw);
      const bool is_mask =
          op.name.ends_with("dropout") || (op.name == "bernoulli_" && !op.parameters.empty());
      return own.is(Within::function) && !own.is(Within::checkpoint) &&
             (is_mask || forward.is_saved);
    });
  }

  bool replays_its_own(const Draw& draw) {
    // Nested checkpoints replay a draw twice, but from different stacks.
    for (const Id each : forward_of(draw)) {
      if (trace_.draws[each].starts_with(draw) && replayed_.emplace(draw.site, each).second) {
        accounted_for_.insert(each);
        return true;
      }
    }
    // A graph that is kept for a second pass has draws that went to the first.
    const auto found = last_from_.find({draw.stream, draw.start});
    if (found == last_from_.end()) return false;
    const Draw& forward = trace_.draws[found->second];
    const Pass& pass = trace_.passes[draw.pass];
    const uint64_t node = node_of(trace_, forward);
    const bool is_in_graph =
        forward.thread != pass.thread || (node >= pass.first_node && node <= pass.last_node);
    return forward.pass != draw.pass && is_in_graph &&
           trace_.op_of(forward).form == trace_.op_of(draw).form;
  }

  const Trace& trace_;
  std::map<std::pair<Id, int64_t>, Id> last_from_;
  std::map<std::pair<Id, Id>, std::vector<Id>> forward_;
  /// The site of a replay, and the draw that it replays.
  std::set<std::pair<Id, Id>> replayed_;
  std::set<Id> accounted_for_;
  std::vector<Id> astray_;
};

Finding describe(const Trace& trace, Id line, Mismatch mismatch) {
  const Draw& draw = trace.draws[mismatch.draws.front()];
  Finding finding{.line = trace.lines[line], .is_on_gpu = is_on_gpu(trace, draw)};
  finding.seen =
      cat(name_of_op(trace, draw), " takes other numbers of ", name_of_generator(trace, draw),
          " in the backward pass than it took in the forward pass, so the gradients are of another "
          "function. It happens ",
          counted(std::ssize(mismatch.draws), "time"), '.');
  if (draw.is_rewound) {
    finding.cause = "the recomputation starts from another state than its forward pass did";
    finding.fix =
        "save the generator's state in each forward call, before it draws, and restore that one";
  } else if (is_default(trace, draw)) {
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
  add_draws(finding.places, trace, mismatch.forward);
  add_place(finding.places, trace, "redrawn at", draw.site);
  if (const Id block = trace.site_of(trace.draws[mismatch.forward.front()]).block; block != kNone)
    finding.places.push_back({"block", trace.lines[block]});
  add_origin(finding.places, trace, trace.origin_of(draw));
  finding.draws = std::move(mismatch.draws);
  return finding;
}

}  // namespace

Judgement judge_recomputation(const Trace& trace) {
  Judgement judgement;
  std::map<Id, Mismatch> by_line;
  for (const Process& process : trace.processes) {
    if (std::none_of(trace.draws.begin() + process.first_draw,
                     trace.draws.begin() + process.end_draw,
                     [](const Draw& draw) { return draw.in_backward; }))
      continue;
    Replays replays(trace);
    for (Id i = process.first_draw; i < process.end_draw; ++i)
      judgement.judged += replays.meet(i) ? 1 : 0;
    replays.blame(by_line);
  }
  judgement.summary = judgement.judged == 0 ? "no backward pass recomputes a draw"
                                            : counted(judgement.judged, "recomputed draw");
  for (auto& [line, mismatch] : by_line)
    judgement.findings.push_back(describe(trace, line, std::move(mismatch)));
  return judgement;
}

}  // namespace rngcheck::contracts::trace
