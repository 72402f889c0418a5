#include "contracts/trace/pairing.hpp"

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "contracts/trace/overlaps.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::contracts::trace {
namespace {

/// Below the smaller GPU's grid, each element has a thread of its own on both.
bool follows_geometry(const Op& x, const Op& y) {
  const bool takes_four = x.name.ends_with("dropout") && x.count % 4 == 0 && x.dtype != "float64";
  return x.grid_threads != y.grid_threads &&
         x.count / (takes_four ? 4 : 1) > std::min(x.grid_threads, y.grid_threads);
}

}  // namespace

Side::Side(const Trace& own) : trace(own), roles_(trace.processes.size()) {
  int others = 0;
  for (Id p = 0; p < trace.processes.size(); ++p) {
    const Process& process = trace.processes[p];
    if (process.rank >= 0) {
      roles_[p] = cat("job ", process.job + 1, "'s rank ", process.rank);
    } else if (process.worker < 0) {
      const bool has_part =
          std::any_of(trace.draws.begin() + process.first_draw,
                      trace.draws.begin() + process.end_draw,
                      [](const Draw& draw) { return draw.purpose != Draw::Purpose::library; }) ||
          std::ranges::count(trace.epochs, p, &Epoch::process) > 0;
      if (p > 0) ++children_[process.parent_pid];
      if (has_part) roles_[p] = cat("process ", ++others);
    }
  }
  std::map<Id, int> counts;
  std::vector<int> ordinals;
  ordinals.reserve(trace.epochs.size());
  for (const Epoch& epoch : trace.epochs) ordinals.push_back(++counts[epoch.process]);
  for (Id p = 0; p < trace.processes.size(); ++p) {
    const Process& process = trace.processes[p];
    if (process.worker < 0) continue;
    roles_[p] = cat(roles_[trace.owner_of(p)], "'s epoch ", ordinals[process.epochs.front()],
                    "'s worker ", process.worker);
  }
  for (const Site& site : trace.sites) {
    const std::string line = std::filesystem::path(trace.lines[site.line]).filename();
    statements_.push_back(
        std::hash<std::string>()(cat(site.text.empty() ? line : site.text, site.via)));
  }
}

bool Side::has_siblings(Id process) const {
  const Process& own = trace.processes[process];
  return process > 0 && own.rank < 0 && own.worker < 0 && children_.at(own.parent_pid) > 1;
}

uint64_t Side::statement_of(const Draw& draw) const {
  return circle_of({statements_[draw.site], std::hash<std::string>()(trace.op_of(draw).name)});
}

bool Side::matters(const Draw& draw) const {
  if (draw.is_replay()) return false;
  if (draw.purpose == Draw::Purpose::program) return true;
  // Any draw moves a generator that the program may use too.
  return !roles_[trace.process_of(draw)].empty() && !trace.origin_of(draw).is_unseeded() &&
         trace.generators[draw.generator].is_global && !trace.site_of(draw).is(Within::compiler);
}

Difference difference_between(const Trace& a, const Draw& x, const Trace& b, const Draw& y) {
  const Op& first = a.op_of(x);
  const Op& second = b.op_of(y);
  if (a.generators[x.generator].kind != b.generators[y.generator].kind)
    return Difference::generator;
  if (first.name != second.name) return Difference::op;
  if (first.shape != second.shape || first.dtype != second.dtype) return Difference::shape;
  if (x.mark != y.mark || x.index != y.index) return Difference::start;
  if (first.parameters != second.parameters) return Difference::parameters;
  if (follows_geometry(first, second)) return Difference::geometry;
  return x.words != y.words ? Difference::length : Difference::none;
}

}  // namespace rngcheck::contracts::trace
