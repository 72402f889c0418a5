// Both runs end at the same step, so each statement's draws are held together from the last back.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "contracts/trace/diff.hpp"
#include "contracts/trace/forgotten.hpp"
#include "contracts/trace/pairing.hpp"
#include "contracts/trace/wording.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::contracts::trace {
namespace {

/// In the whole run, and in the resumed one.
using Both = std::array<std::vector<Id>, 2>;

bool is_before_training(const Trace& trace, const Draw& draw) {
  const Process& process = trace.processes[trace.process_of(draw)];
  return process.first_pass == process.end_pass ||
         draw.time < trace.passes[process.first_step].time;
}

class Resume {
 public:
  Resume(const Trace& whole, const Trace& resumed)
      : whole_(whole), resumed_(resumed), sides_{Side(whole), Side(resumed)} {}

  Judgement judge() {
    compare_statements();
    compare_workers();
    Judgement judgement{.findings = find_forgotten(whole_, resumed_, astray_), .judged = judged_};
    judgement.summary =
        judged_ == 0
            ? "the second run draws nothing that a step of the first drew"
            : cat("the resumed run goes on as the first did in all ", counted(judged_, "draw"),
                  ", so any difference between them is not in the random numbers");
    return judgement;
  }

 private:
  bool agree(Id first, Id second) const {
    return difference_between(whole_, whole_.draws[first], resumed_, resumed_.draws[second]) ==
           Difference::none;
  }

  void compare_statements() {
    std::map<std::tuple<std::string, std::string, uint64_t, bool>, Both> statements;
    for (size_t s = 0; s < 2; ++s) {
      const Trace& trace = sides_.at(s).trace;
      for (Id i = 0; i < trace.draws.size(); ++i) {
        const Draw& draw = trace.draws[i];
        const Id process = trace.process_of(draw);
        if (draw.purpose != Draw::Purpose::program || trace.processes[process].worker >= 0 ||
            draw.is_replay())
          continue;
        statements[{sides_.at(s).role_of(process), trace.generators[draw.generator].name,
                    sides_.at(s).statement_of(draw), draw.in_backward}]
            .at(s)
            .push_back(i);
      }
    }
    // The resumed run may have a loop of its own, whose statements go by their ops.
    std::map<std::string, Both> unmatched;
    for (const auto& [statement, draws] : statements) {
      if (!draws[0].empty() && !draws[1].empty()) {
        compare(draws[0], draws[1]);
        continue;
      }
      const size_t s = draws[0].empty() ? 1 : 0;
      const Trace& trace = sides_.at(s).trace;
      const Op& op = trace.op_of(trace.draws[draws.at(s).front()]);
      const std::string key =
          cat(std::get<0>(statement), std::get<1>(statement), op.name, join(op.shape));
      std::ranges::copy(draws.at(s), std::back_inserter(unmatched[key].at(s)));
    }
    for (auto& [key, draws] : unmatched) {
      for (std::vector<Id>& each : draws) std::ranges::sort(each);
      if (!draws[0].empty()) compare(draws[0], draws[1]);
    }
  }

  void compare(const std::vector<Id>& first, const std::vector<Id>& second) {
    const Draw& last = whole_.draws[first.back()];
    const Process& process = whole_.processes[whole_.process_of(last)];
    const bool is_setup =
        process.first_pass == process.end_pass
            ? first.size() <= second.size()
            : is_before_training(whole_, last) && !whole_.is_trained_on(last.epoch);
    size_t tail = 0;
    while (tail < std::min(first.size(), second.size()) &&
           agree(first[first.size() - 1 - tail], second[second.size() - 1 - tail]))
      ++tail;
    if (!is_setup) judged_ += static_cast<int64_t>(tail);
    for (size_t i = 0; i + tail < second.size(); ++i) {
      const Draw& draw = resumed_.draws[second[i]];
      const bool is_early = is_before_training(resumed_, draw);
      // The statement may serve the set-up as well as the steps.
      const bool is_set_up_again = tail > 0 && i < first.size() && agree(first[i], second[i]) &&
                                   !draw.feeds_gradients && !resumed_.is_trained_on(draw.epoch);
      if (is_setup ? resumed_.origin_of(draw).kind == Origin::Kind::entropy
                   : !is_early || !(is_set_up_again || is_discarded(draw)))
        astray_.insert(second[i]);
    }
  }

  /// As an item is that the job loads only to skip it, or a check before training that is undone.
  bool is_discarded(const Draw& draw) const {
    const Process& process = resumed_.processes[resumed_.process_of(draw)];
    return process.first_pass < process.end_pass &&
           draw.time < resumed_.generators[draw.generator].early_restores.at(process.first_step -
                                                                             process.first_pass) &&
           (resumed_.is_fetch(draw) || !resumed_.is_trained_on(draw.epoch));
  }

  void compare_workers() {
    std::map<std::pair<std::string, std::string>, Both> loaders;
    std::array<std::map<Id, std::vector<Id>>, 2> by_epoch;
    for (size_t s = 0; s < 2; ++s) {
      const Trace& trace = sides_.at(s).trace;
      for (Id i = 0; i < trace.draws.size(); ++i) {
        const Draw& draw = trace.draws[i];
        if (trace.processes[trace.process_of(draw)].worker >= 0 && trace.is_fetch(draw) &&
            draw.purpose == Draw::Purpose::program &&
            trace.is_trained_on(draw.epoch) == !trace.passes.empty())
          by_epoch.at(s)[draw.epoch].push_back(i);
      }
      for (const auto& [index, draws] : by_epoch.at(s)) {
        const Epoch& epoch = trace.epochs[index];
        loaders[{sides_.at(s).role_of(epoch.process), trace.loaders[epoch.loader].dataset}]
            .at(s)
            .push_back(index);
      }
    }
    for (const auto& [loader, epochs] : loaders) {
      for (size_t back = 1; back <= std::min(epochs[0].size(), epochs[1].size()); ++back) {
        const Id first = epochs[0][epochs[0].size() - back];
        const Id second = epochs[1][epochs[1].size() - back];
        const bool starts_midway =
            resumed_.epochs[second].batches.size() < whole_.epochs[first].batches.size();
        compare_epoch(by_epoch[0][first], by_epoch[1][second], starts_midway);
      }
    }
  }

  /// Workers load ahead, so only where each starts can be held to the whole run.
  void compare_epoch(const std::vector<Id>& first, const std::vector<Id>& second,
                     bool starts_midway) {
    std::map<std::pair<uint64_t, uint64_t>, bool> is_opening;
    std::set<std::pair<Id, Id>> begun;
    for (const Id i : first) {
      const Draw& draw = whole_.draws[i];
      is_opening[{draw.mark, draw.index}] |=
          begun.emplace(draw.thread, whole_.site_of(draw).line).second;
    }
    begun.clear();
    for (const Id i : second) {
      const Draw& draw = resumed_.draws[i];
      if (!begun.emplace(draw.thread, resumed_.site_of(draw).line).second) continue;
      const auto found = is_opening.find({draw.mark, draw.index});
      const Id seeded = resumed_.origin_of(draw).site;
      const bool is_by_item = seeded != kNone && resumed_.sites[seeded].is(Within::fetch) &&
                              !resumed_.loaders[resumed_.epochs[draw.epoch].loader].is_iterable;
      const bool starts_over = found != is_opening.end() && found->second && starts_midway &&
                               !is_by_item && !resumed_.op_of(draw).is_permutation();
      if (found == is_opening.end() || starts_over) {
        astray_.insert(i);
      } else {
        ++judged_;
      }
    }
  }

  const Trace& whole_;
  const Trace& resumed_;
  std::array<Side, 2> sides_;
  /// Draws of the resumed run.
  std::set<Id> astray_;
  int64_t judged_ = 0;
};

}  // namespace

Judgement judge_resume(const Trace& whole, const Trace& resumed) {
  return Resume(whole, resumed).judge();
}

}  // namespace rngcheck::contracts::trace
