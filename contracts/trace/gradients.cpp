#include "contracts/trace/gradients.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <ranges>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace rngcheck::contracts::trace {
namespace {

/// Whether a walk through the code, with no loop going back, meets `earlier` and then `later`.
bool comes_before(const Site& earlier, const Site& later) {
  const auto [own, other] = std::ranges::mismatch(earlier.path, later.path);
  const bool is_in_one_function = (own - earlier.path.begin()) % 2 == 1;
  return own != earlier.path.end() && other != later.path.end() && is_in_one_function &&
         *own < *other;
}

bool is_mask(const Trace& trace, const Draw& draw) {
  const auto says = [](const std::string& name) {
    return name.find("dropout") != std::string::npos || name.find("attention") != std::string::npos;
  };
  return says(trace.op_of(draw).name) || says(trace.site_of(draw).via);
}

class ProcessGradients {
 public:
  ProcessGradients(Trace& trace, const Process& process) : trace_(trace), process_(process) {
    for (Id i = process.first_pass; i < process.end_pass; ++i) last_pass_[trace.passes[i].thread];
  }

  void assign() {
    Id next = process_.first_draw;
    for (Id pass = process_.first_pass; pass < process_.end_pass; ++pass) {
      for (; next < trace_.passes[pass].draws_before; ++next) meet(next, pass);
      take(pass);
    }
    for (; next < process_.end_draw; ++next) meet(next, process_.end_pass);
    // Noise for each step, unlike a job's data or an epoch's samples, comes before passes in a row.
    for (const Id i : before_graphs_) {
      Draw& draw = trace_.draws[i];
      draw.feeds_gradients = passes_by_line_[{draw.thread, trace_.site_of(draw).line}].recurs;
    }
  }

 private:
  struct Recurrence {
    Id pass = kNone;
    bool recurs = false;
  };

  void meet(Id index, Id next_pass) {
    Draw& draw = trace_.draws[index];
    const Site& site = trace_.site_of(draw);
    if (draw.pass != kNone || draw.epoch != kNone || site.is(Within::compiler) ||
        site.is(Within::initialiser) || site.is(Within::split))
      return;
    const auto own = last_pass_.find(draw.thread);
    if (draw.in_backward) {
      if (next_pass == process_.first_pass) return;
      draw.pass = own != last_pass_.end() ? own->second.pass : next_pass - 1;
    } else if (!draw.has_grad && !site.is(Within::function)) {
      return;
    } else if (own != last_pass_.end()) {
      waiting_.emplace_hint(waiting_.end(), std::pair(draw.thread, node_of(trace_, draw)), index);
    } else if (draw.has_grad && is_mask(trace_, draw) && next_pass < process_.end_pass) {
      // Its thread's nodes have numbers of their own, as in DataParallel.
      draw.pass = next_pass;
      draw.feeds_gradients = true;
    }
  }

  void take(Id index) {
    const Pass& pass = trace_.passes[index];
    last_pass_[pass.thread].pass = index;
    if (pass.first_node > pass.last_node) return;
    const Id previous = std::exchange(last_by_site_[{pass.thread, pass.site}].pass, index);
    const auto first = waiting_.lower_bound({pass.thread, pass.first_node});
    const auto end = waiting_.upper_bound({pass.thread, pass.last_node});
    for (const auto& [key, i] : std::ranges::subrange(first, end)) {
      Draw& draw = trace_.draws[i];
      const Site& site = trace_.site_of(draw);
      if (key.second > pass.first_node || site.is(Within::function) ||
          (is_mask(trace_, draw) && !draw.precedes_evaluation)) {
        draw.pass = index;
        draw.feeds_gradients = !pass.is_probe;
      } else if (!pass.is_probe && !draw.precedes_evaluation &&
                 comes_before(site, trace_.sites[pass.site])) {
        draw.pass = index;
        before_graphs_.push_back(i);
        Recurrence& line = passes_by_line_[{draw.thread, site.line}];
        // A shuffle by hand is for an epoch of steps.
        line.recurs |= line.pass != kNone && line.pass != index &&
                       (line.pass == previous || trace_.op_of(draw).is_permutation());
        line.pass = index;
      }
    }
    waiting_.erase(first, end);
  }

  Trace& trace_;
  const Process& process_;
  /// By thread, for those that run passes.
  std::map<Id, Recurrence> last_pass_;
  /// By thread and site.
  std::map<std::pair<Id, Id>, Recurrence> last_by_site_;
  /// By thread and node.
  std::multimap<std::pair<Id, uint64_t>, Id> waiting_;
  std::vector<Id> before_graphs_;
  /// By thread and line.
  std::map<std::pair<Id, Id>, Recurrence> passes_by_line_;
};

/// `next` is when the loader was asked for another.
bool feeds(const Trace& trace, const Epoch& epoch, const Moment& batch, Time next,
           const Pass& pass) {
  if (!batch.has_grad || pass.is_probe) return false;
  const bool is_in_order = comes_before(trace.sites[batch.site], trace.sites[pass.site]);
  if (pass.time <= next) return is_in_order || !batch.precedes_evaluation;
  if (batch.thread != pass.thread || batch.node > pass.last_node) return false;
  return batch.node > pass.first_node || (batch.node == pass.first_node && is_in_order &&
                                          !batch.precedes_evaluation && epoch.batches.size() == 1);
}

Id pass_fed_by(const Trace& trace, const Epoch& epoch) {
  const Process& process = trace.processes[epoch.process];
  const std::span passes(trace.passes.data() + process.first_pass,
                         process.end_pass - process.first_pass);
  for (size_t i = 0; i < epoch.batches.size(); ++i) {
    const auto pass = std::ranges::lower_bound(passes, epoch.batches[i].time, {}, &Pass::time);
    const Time next = i + 1 < epoch.batches.size() ? epoch.batches[i + 1].time : epoch.end;
    if (pass != passes.end() && feeds(trace, epoch, epoch.batches[i], next, *pass))
      return process.first_pass + static_cast<Id>(pass - passes.begin());
  }
  return kNone;
}

}  // namespace

uint64_t node_of(const Trace& trace, const Draw& draw) {
  // An autograd function's node is made before its forward runs.
  return draw.node - (trace.site_of(draw).is(Within::function) && draw.node > 0 ? 1 : 0);
}

void find_what_feeds_gradients(Trace& trace) {
  for (const Process& process : trace.processes) {
    if (process.first_pass < process.end_pass) ProcessGradients(trace, process).assign();
  }
  for (Epoch& epoch : trace.epochs) epoch.pass = pass_fed_by(trace, epoch);
}

}  // namespace rngcheck::contracts::trace
