// Joins recorded positions into streams.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <utility>
#include <vector>

#include "contracts/trace/trace.hpp"

namespace rngcheck::contracts::trace {

/// A position is an index from a mark. A draw of known length ties the marks at its two ends
/// together, so each mark ends up at a known distance from the root of its stream.
class Streams {
 public:
  /// The number of a mark among the generators of one kind.
  Id number_of(uint64_t kind, uint64_t mark);
  /// Mark `later` lies `distance` words after mark `earlier`.
  void tie(Id earlier, Id later, uint64_t distance);
  /// The mark's stream, and its distance from the root.
  std::pair<Id, uint64_t> locate(Id mark);

  /// Of the generator that was last there.
  Id& origin_of(Id mark) { return marks_[mark].origin; }

 private:
  struct Mark {
    Id parent;
    Id origin = kNone;
    uint64_t distance = 0;
  };

  std::unordered_map<uint64_t, Id> numbers_;
  std::vector<Mark> marks_;
};

}  // namespace rngcheck::contracts::trace
