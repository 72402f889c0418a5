#include "contracts/trace/roles.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iterator>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

namespace rngcheck::contracts::trace {
namespace {

void find_workers(Trace& trace) {
  std::map<std::pair<std::string, int64_t>, std::vector<Id>> by_pid;
  for (Id i = 0; i < trace.processes.size(); ++i)
    by_pid[{trace.processes[i].host, trace.processes[i].pid}].push_back(i);
  for (Id i = 0; i < trace.epochs.size(); ++i) {
    const Epoch& epoch = trace.epochs[i];
    for (size_t worker = 0; worker < epoch.worker_pids.size(); ++worker) {
      const auto& bearers =
          by_pid[{trace.processes[epoch.process].host, epoch.worker_pids[worker]}];
      if (bearers.empty()) continue;
      // A long job uses a process id more than once.
      Process& process = trace.processes[std::ranges::min(bearers, {}, [&](Id each) {
        return std::abs(trace.processes[each].start - epoch.time);
      })];
      process.worker = static_cast<int64_t>(worker);
      process.epochs.push_back(i);
    }
  }
}

/// A persistent worker serves one after another.
Id epoch_at(const Trace& trace, const Process& worker, Time time) {
  const auto later = std::ranges::upper_bound(worker.epochs, time, {},
                                              [&](Id each) { return trace.epochs[each].time; });
  return later == worker.epochs.begin() ? *later : *std::prev(later);
}

void find_jobs(Trace& trace) {
  // Jobs that follow each other may meet at the same port.
  std::map<std::pair<std::string, int64_t>, int> turns;
  std::map<std::pair<std::string, int>, Id> jobs;
  for (Process& process : trace.processes) {
    if (process.rank < 0) continue;
    const int turn = turns[{process.rendezvous, process.rank}]++;
    process.job = jobs.try_emplace({process.rendezvous, turn}, jobs.size()).first->second;
  }
}

bool is_overwritten(const Trace& trace, const Draw& draw) {
  return trace.site_of(draw).is(Within::initialiser) &&
         std::ranges::any_of(trace.processes[trace.process_of(draw)].loads, [&](const Load& load) {
           return load.time >= draw.time && load.shapes.contains(trace.op_of(draw).shape);
         });
}

bool is_librarys_own(const Trace& trace, const Draw& draw) {
  const Site& site = trace.site_of(draw);
  const bool is_python = trace.generators[draw.generator].kind == "python";
  const bool is_in_training = draw.feeds_gradients || draw.epoch != kNone;
  if (site.is(Within::compiler)) return true;
  if (site.is(Within::housekeeping)) return is_python || !is_in_training;
  // Libraries compute with NumPy and PyTorch, and keep `random` for chores.
  return is_python && !site.is(Within::direct) && !is_in_training &&
         !trace.op_of(draw).is_permutation();
}

void find_orders_and_tables(Trace& trace) {
  const auto key_of = [&](const Draw& draw) {
    return std::tuple(draw.thread, draw.epoch, trace.site_of(draw).line);
  };
  std::map<std::tuple<Id, Id, Id>, int64_t> counts;
  for (const Draw& draw : trace.draws) {
    if (trace.is_fetch(draw)) ++counts[key_of(draw)];
  }
  for (Draw& draw : trace.draws) {
    if (!trace.is_fetch(draw)) continue;
    const Epoch& epoch = trace.epochs[draw.epoch];
    const Op& op = trace.op_of(draw);
    const Id seeded = trace.origin_of(draw).site;
    const bool is_once = counts[key_of(draw)] == 1;
    const bool has_own_seed = seeded != kNone && trace.sites[seeded].is(Within::fetch);
    if (!trace.loaders[epoch.loader].is_iterable) {
      draw.is_table = is_once && has_own_seed &&
                      epoch.batches.size() >= 2 * epoch.worker_pids.size() &&
                      epoch.batches.size() > 1;
      continue;
    }
    const bool is_librarys = !trace.site_of(draw).is(Within::direct) &&
                             !trace.generators[draw.generator].is_global && seeded != kNone &&
                             !trace.sites[seeded].is(Within::direct);
    const bool picks = op.count > 1 && (op.name == "sample" || op.name == "choice");
    draw.is_order = is_librarys || (op.is_permutation() && has_own_seed) ||
                    (is_once && (op.is_permutation() || picks));
  }
}

}  // namespace

void find_workers_and_jobs(Trace& trace) {
  find_workers(trace);
  find_jobs(trace);
  for (const Process& process : trace.processes) {
    if (process.epochs.empty()) continue;
    for (Id i = process.first_draw; i < process.end_draw; ++i)
      trace.draws[i].epoch = epoch_at(trace, process, trace.draws[i].time);
  }
  for (Origin& origin : trace.origins) {
    const Process& process = trace.processes[trace.threads[origin.thread].process];
    if (origin.kind == Origin::Kind::seed && origin.source == kNone && !process.epochs.empty())
      origin.source = trace.epochs[process.epochs.front()].seed_draw;
  }
}

void find_purposes(Trace& trace) {
  find_orders_and_tables(trace);
  std::set<Id> used_seeds;
  for (Draw& draw : trace.draws) {
    if (is_librarys_own(trace, draw)) {
      draw.purpose = Draw::Purpose::library;
    } else if (is_overwritten(trace, draw)) {
      draw.purpose = Draw::Purpose::overwritten;
    } else if (const Origin& origin = trace.origin_of(draw); origin.source != kNone) {
      const Site& site = trace.sites[origin.site];
      if (site.is(Within::worker_loop) && !site.is(Within::fetch)) used_seeds.insert(origin.source);
    }
  }
  // A loader draws a seed for its workers even if it has none.
  for (Id i = 0; i < trace.draws.size(); ++i) {
    if (trace.site_of(trace.draws[i]).is(Within::worker_seed) && !used_seeds.contains(i))
      trace.draws[i].purpose = Draw::Purpose::library;
  }
}

}  // namespace rngcheck::contracts::trace
