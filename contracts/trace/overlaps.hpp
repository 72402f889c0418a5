// Draws that took the same words of a stream.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <vector>

#include "contracts/trace/finding.hpp"
#include "contracts/trace/trace.hpp"

namespace rngcheck::contracts::trace {

struct Candidate {
  /// Only draws of one circle are compared, and only those of different parties.
  uint64_t circle;
  Id party;
  Id draw;
};

/// One number for several.
uint64_t circle_of(std::initializer_list<uint64_t> parts);

/// Each draw that overlaps another is in at least one pair. The earlier draw comes first.
void for_each_overlap(const Trace& trace, const std::vector<Candidate>& candidates,
                      const std::function<void(Id, Id)>& visit);

/// The overlaps that one line causes.
struct Repeat {
  /// The earliest pair.
  Id first = kNone;
  Id second = kNone;
  /// What put the second draw's generator there.
  Id origin = kNone;
  /// All of them, in order.
  std::vector<Id> draws;
};

/// Of the pairs that `counts`, if that is given.
std::vector<Repeat> find_repeats(const Trace& trace, const std::vector<Candidate>& candidates,
                                 const std::function<bool(const Draw&, const Draw&)>& counts = {});

/// Drops those that an item's being loaded twice explains, where each item seeds its own generator.
void drop_repeated_items(const Trace& trace, const std::vector<Candidate>& candidates,
                         std::vector<Repeat>& repeats);

/// With its line and places, and none of its words.
Finding finding_for(const Trace& trace, Repeat repeat);

}  // namespace rngcheck::contracts::trace
