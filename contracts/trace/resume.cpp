// Both runs end at the same step, so each statement's draws are held together from the last back.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "contracts/trace/diff.hpp"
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
         draw.time < trace.passes[process.first_pass].time;
}

class Resume {
 public:
  Resume(const Trace& whole, const Trace& resumed)
      : whole_(whole), resumed_(resumed), sides_{Side(whole), Side(resumed)} {
    for (const Origin& origin : resumed.origins) {
      const Process& process = resumed.processes[resumed.threads[origin.thread].process];
      if (origin.kind == Origin::Kind::restore && process.first_pass < process.end_pass &&
          origin.time < resumed.passes[process.first_pass].time)
        last_restore_[origin.generator] = &origin;
    }
  }

  Judgement judge() {
    compare_statements();
    compare_workers();
    Judgement judgement{.judged = judged_};
    std::map<std::string, std::vector<Id>> by_generator;
    for (const Id i : astray_) {
      const Draw& draw = resumed_.draws[i];
      // Its seed was drawn from a generator that is named already.
      if (astray_.contains(resumed_.origin_of(draw).source)) continue;
      const bool is_in_worker = resumed_.processes[resumed_.process_of(draw)].worker >= 0;
      by_generator[cat(name_of_generator(resumed_, draw),
                       is_in_worker ? " in the loader's workers" : "")]
          .push_back(i);
    }
    for (auto& [name, draws] : by_generator)
      judgement.findings.push_back(describe(name, std::move(draws)));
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
        // A recomputation follows its forward pass.
        if (draw.purpose != Draw::Purpose::program || trace.processes[process].worker >= 0 ||
            (draw.in_backward && draw.is_rewound))
          continue;
        statements[{sides_.at(s).role_of(process), trace.generators[draw.generator].name,
                    sides_.at(s).statement_of(draw), draw.in_backward}]
            .at(s)
            .push_back(i);
      }
    }
    for (const auto& [statement, draws] : statements) {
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
           draw.time < resumed_.generators[draw.generator].last_early_restore &&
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

  /// What the whole run drew next from where this draw's generator was restored to, if the
  /// resumed run leaves that out.
  const Draw* draw_only_in_whole(const Draw& draw) const {
    const auto restore = last_restore_.find(draw.generator);
    if (restore == last_restore_.end()) return nullptr;
    const auto next = std::ranges::find_if(resumed_.draws, [&](const Draw& each) {
      return each.generator == draw.generator && each.time >= restore->second->time;
    });
    if (next == resumed_.draws.end()) return nullptr;
    const auto found = std::ranges::find_if(whole_.draws, [&](const Draw& each) {
      return each.mark == next->mark && each.index == next->index &&
             whole_.generators[each.generator].kind == resumed_.generators[draw.generator].kind;
    });
    const auto trains = [](const Trace& trace, const Draw& each) {
      return each.feeds_gradients || trace.is_trained_on(each.epoch);
    };
    return found != whole_.draws.end() && !trains(whole_, *found) && trains(resumed_, *next)
               ? &*found
               : nullptr;
  }

  Finding describe(const std::string& generator, std::vector<Id> draws) const {
    const Draw& draw = resumed_.draws[draws.front()];
    const Origin& origin = resumed_.origin_of(draw);
    const Origin& last = draw.restore != kNone ? resumed_.origins[draw.restore] : origin;
    const bool is_in_worker = resumed_.processes[resumed_.process_of(draw)].worker >= 0;
    Finding finding{.line = line_of(resumed_, draw.site), .is_on_gpu = is_on_gpu(resumed_, draw)};
    finding.seen =
        cat("the checkpoint did not bring back ", generator, ": from ", name_of_op(resumed_, draw),
            " on, it gives other numbers than in the first run.");
    const bool had_persistent_workers = std::ranges::any_of(whole_.epochs, [](const Epoch& epoch) {
      return epoch.pass != kNone && !epoch.worker_pids.empty() && epoch.seed_draw == kNone;
    });
    if (is_in_worker ||
        (had_persistent_workers && resumed_.site_of(draw).is(Within::worker_seed))) {
      finding.cause = "workers start afresh, and their generators are in no checkpoint";
      finding.fix =
          "resume at the end of an epoch with workers that are not persistent, or seed each item "
          "from its index and the epoch";
    } else if (const auto late = last_restore_.find(draw.generator);
               late != last_restore_.end() && late->second->time > draw.time) {
      finding.cause =
          "it is restored, but only after this draw, as when a run resumes within an epoch";
      finding.fix =
          "resume at the end of an epoch, or give the loader a generator of its own that is seeded "
          "from the epoch";
      add_origin(finding.places, resumed_, *late->second);
    } else if (const Draw* skipped = draw_only_in_whole(draw)) {
      finding.cause =
          "the first run drew from it between the save and the next step, and the resumed run does "
          "not";
      finding.fix =
          "save after that draw, or make it inside fork_rng or from a generator of its own; a "
          "validation loader draws a seed too";
      finding.seen += cat(" The first run drew ", name_of_op(whole_, *skipped), " there.");
      add_place(finding.places, whole_, "first run", skipped->site);
    } else if (last.kind == Origin::Kind::restore) {
      finding.cause =
          "it is restored, but not to where it was for this draw, or something draws from it in "
          "between";
      finding.fix =
          "restore it last, after the model is built; to resume within an epoch, also keep its "
          "state from that epoch's start for the loader";
    } else if (resumed_.site_of(draw).is(Within::distributed_sampler)) {
      finding.cause = "the sampler is at another epoch";
      finding.fix = "keep the epoch in the checkpoint, and pass it to set_epoch";
    } else {
      finding.cause = "its state is not restored, so it starts again from its seed";
      if (origin.is_unseeded()) finding.cause = "it is neither seeded nor restored";
      finding.fix = "save its state with the checkpoint, and restore that before the first step";
    }
    add_draws(finding.places, resumed_, draws);
    add_origin(finding.places, resumed_, origin);
    add_origin(finding.places, resumed_, last);
    return finding;
  }

  const Trace& whole_;
  const Trace& resumed_;
  std::array<Side, 2> sides_;
  /// By generator, before the first backward pass.
  std::map<Id, const Origin*> last_restore_;
  /// Draws of the resumed run.
  std::set<Id> astray_;
  int64_t judged_ = 0;
};

}  // namespace

Judgement judge_resume(const Trace& whole, const Trace& resumed) {
  return Resume(whole, resumed).judge();
}

}  // namespace rngcheck::contracts::trace
