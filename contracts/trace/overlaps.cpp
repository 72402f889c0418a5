#include "contracts/trace/overlaps.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "contracts/support/mix.hpp"
#include "contracts/trace/wording.hpp"

namespace rngcheck::contracts::trace {
namespace {

struct Span {
  uint64_t circle = 0;
  int64_t start = 0;
  int64_t end = INT64_MIN;
  Id party = kNone;
  Id draw = kNone;
};

/// Seeds that were drawn from the same numbers are the same, so the fault lies further back.
Id cause_of(const Trace& trace, Id first, Id second) {
  constexpr int kMostSteps = 3;
  for (int step = 0; step < kMostSteps; ++step) {
    const Id first_source = trace.origin_of(trace.draws[first]).source;
    const Id second_source = trace.origin_of(trace.draws[second]).source;
    if (first_source == kNone || second_source == kNone || first_source == second_source ||
        !trace.draws[first_source].starts_with(trace.draws[second_source]))
      break;
    first = first_source;
    second = second_source;
  }
  const Draw& earlier = trace.draws[first];
  const Draw& later = trace.draws[second];
  if (trace.process_of(earlier) == trace.process_of(later)) {
    const bool was_sent_back =
        later.restore != kNone && trace.origin_of(later).time <= earlier.time;
    return was_sent_back ? later.restore : later.origin;
  }
  // One process's seed is right as it is, if another has taken over its state.
  for (const Id origin : {later.restore, later.origin, earlier.restore, earlier.origin}) {
    if (origin != kNone && trace.origins[origin].is_adopted) return origin;
  }
  return later.origin;
}

/// A helper that seeds every framework is right as it is. Its call is not.
bool is_in_helper(const Site& site) {
  return site.is(Within::seed_helper) && !site.callers.empty();
}

Id line_to_blame(const Site& site) { return is_in_helper(site) ? site.callers.front() : site.line; }

}  // namespace

uint64_t circle_of(std::initializer_list<uint64_t> parts) {
  uint64_t circle = 0;
  for (const uint64_t part : parts) circle = mix(circle + 1) ^ part;
  return circle;
}

void for_each_overlap(const Trace& trace, const std::vector<Candidate>& candidates,
                      const std::function<void(Id, Id)>& visit) {
  std::vector<Span> spans;
  spans.reserve(candidates.size());
  for (const auto& [circle, party, index] : candidates) {
    const Draw& draw = trace.draws[index];
    const int64_t words = std::max<int64_t>(draw.words, 1);
    spans.push_back({circle_of({circle, draw.stream}), draw.start,
                     std::min(draw.start, INT64_MAX - words) + words, party, index});
  }
  std::sort(spans.begin(), spans.end(), [](const Span& a, const Span& b) {
    if (a.circle != b.circle) return a.circle < b.circle;
    return a.start != b.start ? a.start < b.start : a.draw < b.draw;
  });
  // The span that reaches furthest, and the one of another party that does.
  Span furthest;
  Span runner_up;
  // Those of one party that are in no pair yet.
  std::vector<const Span*> single;
  const auto pair = [&](Id a, Id b) {
    std::pair(trace.draws[a].time, a) < std::pair(trace.draws[b].time, b) ? visit(a, b)
                                                                          : visit(b, a);
  };
  for (const Span& span : spans) {
    if (span.circle != furthest.circle) {
      furthest = runner_up = {};
      single.clear();
    }
    const Span& other = furthest.party != span.party ? furthest : runner_up;
    if (other.end > span.start) pair(other.draw, span.draw);
    if (!single.empty() && single.back()->party != span.party) {
      for (const Span* each : single) {
        if (each->end > span.start && each->draw != other.draw) pair(each->draw, span.draw);
      }
      single.clear();
    }
    if (other.end <= span.start) single.push_back(&span);
    if (span.end >= furthest.end) {
      if (span.party != furthest.party) runner_up = furthest;
      furthest = span;
    } else if (span.party != furthest.party && span.end >= runner_up.end) {
      runner_up = span;
    }
  }
}

std::vector<Repeat> find_repeats(const Trace& trace, const std::vector<Candidate>& candidates,
                                 const std::function<bool(const Draw&, const Draw&)>& counts) {
  std::map<uint64_t, Repeat> by_cause;
  for_each_overlap(trace, candidates, [&](Id first, Id second) {
    if (counts && !counts(trace.draws[first], trace.draws[second])) return;
    const Id origin = cause_of(trace, first, second);
    const Id site = trace.origins[origin].site;
    // A generator that nothing seeded has no line, and is one cause wherever it draws.
    Repeat& repeat =
        by_cause[site != kNone ? line_to_blame(trace.sites[site]) : uint64_t{kNone} + origin];
    if (repeat.second == kNone || trace.draws[second].time < trace.draws[repeat.second].time)
      std::tie(repeat.first, repeat.second, repeat.origin) = std::tuple(first, second, origin);
    repeat.draws.insert(repeat.draws.end(), {first, second});
  });
  std::vector<Repeat> repeats;
  for (auto& [cause, repeat] : by_cause) {
    std::ranges::sort(repeat.draws);
    repeat.draws.erase(std::ranges::unique(repeat.draws).begin(), repeat.draws.end());
    repeats.push_back(std::move(repeat));
  }
  return repeats;
}

void drop_repeated_items(const Trace& trace, const std::vector<Candidate>& candidates,
                         std::vector<Repeat>& repeats) {
  std::erase_if(repeats, [&](const Repeat& repeat) {
    const Origin& origin = trace.origins[repeat.origin];
    const Id epoch = trace.draws[repeat.second].epoch;
    if (origin.site == kNone || !trace.sites[origin.site].is(Within::fetch) || epoch == kNone ||
        trace.loaders[trace.epochs[epoch].loader].is_iterable)
      return false;
    std::map<Id, bool> is_shared;
    for (const Candidate& candidate : candidates) {
      const Id own = trace.draws[candidate.draw].origin;
      const Id site = trace.origins[own].site;
      if (site != kNone && trace.sites[site].is(Within::fetch) &&
          trace.sites[site].line == trace.sites[origin.site].line &&
          trace.sites[site].library == trace.sites[origin.site].library)
        is_shared[own] |= std::ranges::binary_search(repeat.draws, candidate.draw);
    }
    // Sampling with replacement gives at most 63% of the items a twin. A generator that a worker
    // makes once, as it first needs it, is shared by all.
    const auto shared = std::ranges::count(is_shared, true, &std::pair<const Id, bool>::second);
    return static_cast<double>(shared) < 0.8 * static_cast<double>(is_shared.size());
  });
}

Finding finding_for(const Trace& trace, Repeat repeat) {
  const Draw& second = trace.draws[repeat.second];
  const Id seeded = trace.origins[repeat.origin].site;
  const Site& site = trace.sites[seeded != kNone ? seeded : second.site];
  Finding finding{.line = trace.lines[line_to_blame(site)],
                  .is_on_gpu = is_on_gpu(trace, second),
                  .may_be_shared = true};
  add_place(finding.places, trace, "drawn at", trace.draws[repeat.first].site);
  add_draws(finding.places, trace, repeat.draws);
  add_origin(finding.places, trace, trace.origins[repeat.origin]);
  if (is_in_helper(site)) finding.places.push_back({"called at", finding.line});
  for (const Id draw : {repeat.first, repeat.second}) {
    const Origin& origin = trace.origin_of(trace.draws[draw]);
    const bool is_by_loader =
        origin.site != kNone && trace.draws[draw].epoch != kNone &&
        !trace.sites[origin.site].is(Within::direct) &&
        line_of(trace, origin.site) == line_of(trace, trace.epochs[trace.draws[draw].epoch].site);
    if (!is_by_loader) add_origin(finding.places, trace, origin);
  }
  add_loader(finding.places, trace, second.epoch);
  finding.draws = std::move(repeat.draws);
  return finding;
}

}  // namespace rngcheck::contracts::trace
