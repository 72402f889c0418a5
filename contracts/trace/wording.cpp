#include "contracts/trace/wording.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rngcheck/text.hpp"

namespace rngcheck::contracts::trace {
namespace {

constexpr size_t kMostDrawLines = 10;

/// Followed back through copies. kNone for a global one, or one from before the recording.
Id site_that_made(const Trace& trace, Id generator) {
  if (trace.generators[generator].is_global) return kNone;
  return trace.origins[trace.generators[generator].first_origin].site;
}

}  // namespace

std::string counted(int64_t count, std::string_view noun) {
  return cat(count, ' ', noun, count == 1 ? "" : noun.ends_with('s') ? "es" : "s");
}

std::string name_of_process(const Trace& trace, Id process) {
  const Process& own = trace.processes[process];
  const int64_t rank = trace.processes[trace.owner_of(process)].rank;
  if (own.worker >= 0)
    return cat(rank >= 0 ? cat("rank ", rank, "'s ") : "", "worker ", own.worker);
  return rank >= 0 ? cat("rank ", rank) : cat("process ", own.pid);
}

std::string name_of_generator(const Trace& trace, const Draw& draw) {
  const Id copied = trace.origin_of(draw).generator;
  const Id generator =
      trace.generators[draw.generator].is_global || trace.generators[copied].is_global
          ? draw.generator
          : copied;
  const Id made = site_that_made(trace, generator);
  return cat(trace.generators[generator].name,
             made == kNone ? "" : cat(" from ", line_of(trace, made)));
}

std::string name_of_op(const Trace& trace, const Draw& draw) {
  const Op& op = trace.op_of(draw);
  if (op.name == "graph_replay") return "a CUDA graph's replay";
  if (op.is_jump()) return "a draw by native code, at or before this line";
  if (trace.site_of(draw).is(Within::worker_seed)) return "a loader's seed for its workers";
  if (draw.is_seed && draw.epoch != kNone && !trace.is_fetch(draw)) return "a sampler's seed";
  if (trace.site_of(draw).is(Within::compiled) && op.name == "random_")
    return "the seeds of compiled code";
  return cat(op.name, ' ', op.dtype, '[', join(op.shape), ']', op.parameters.empty() ? "" : " ",
             op.parameters);
}

const std::string& line_of(const Trace& trace, Id site) {
  return trace.lines[trace.sites[site].line];
}

bool is_on_gpu(const Trace& trace, const Draw& draw) {
  return trace.generators[draw.generator].kind == "torch-cuda";
}

void add_place(std::vector<Place>& places, const Trace& trace, std::string role, Id site) {
  if (site == kNone) return;
  const std::string& line = line_of(trace, site);
  if (std::ranges::any_of(places,
                          [&](const Place& old) { return old.role == role && old.line == line; }))
    return;
  std::vector<std::string> callers;
  for (const Id caller : trace.sites[site].callers) callers.push_back(trace.lines[caller]);
  const Site& own = trace.sites[site];
  places.push_back({std::move(role), line,
                    cat(own.text, own.library.empty() ? "" : cat("  (in ", own.library, ')'),
                        callers.empty() ? "" : cat("  (called from ", join(callers), ')'))});
}

void add_origin(std::vector<Place>& places, const Trace& trace, const Origin& origin) {
  const Id made = site_that_made(trace, origin.generator);
  if (made != kNone && origin.site != kNone && line_of(trace, made) != line_of(trace, origin.site))
    add_place(places, trace, "made at", made);
  const bool is_restore = origin.kind == Origin::Kind::restore;
  const bool is_making = origin.is_unseeded() && made == origin.site;
  add_place(places, trace,
            is_restore  ? "restored at"
            : is_making ? "made at"
                        : "seeded at",
            origin.site);
}

void add_draws(std::vector<Place>& places, const Trace& trace, std::span<const Id> draws) {
  std::set<Id> lines;
  for (const Id draw : draws) {
    if (!lines.insert(trace.site_of(trace.draws[draw]).line).second) continue;
    add_place(places, trace, "drawn at", trace.draws[draw].site);
    if (lines.size() == kMostDrawLines) return;
  }
}

void add_loader(std::vector<Place>& places, const Trace& trace, Id epoch) {
  if (epoch == kNone) return;
  const Epoch& own = trace.epochs[epoch];
  if (own.shard != kNone) {
    add_place(places, trace, "sampler", trace.shards[own.shard].made);
    add_place(places, trace, "set_epoch", trace.shards[own.shard].set_epoch);
  }
  add_place(places, trace, "loader", trace.loaders[own.loader].made);
  add_place(places, trace, "iterated at", own.site);
}

}  // namespace rngcheck::contracts::trace
