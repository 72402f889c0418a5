// Follows each generator through seeds, copies and restores, to tell where a draw's numbers are
// from.
#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "contracts/trace/streams.hpp"
#include "contracts/trace/trace.hpp"

namespace rngcheck::contracts::trace {

struct Position {
  uint64_t mark = 0;
  uint64_t index = 0;
};

/// It is told of a process's events in their order, and of a parent's before its children's.
class Lineage {
 public:
  explicit Lineage(Trace& trace) : trace_(trace) {}

  void begin_process() { saved_.clear(); }
  void begin_pass() { ++passes_; }

  /// Of any kind. The generator is `origin.generator`.
  void place(Origin origin, Position position, bool in_backward);
  void save(Id generator, Position position, bool in_backward);
  /// `words` is 0 if it is not known.
  void skip(Id generator, Position before, Position after, int64_t words);
  /// Fills in where it comes from, and adds it to the trace.
  void add(Draw draw, Position after);
  /// Gives each draw its stream and start.
  void finish();

 private:
  struct State {
    Id origin = kNone;
    Id restore = kNone;
    /// How many of its draws may have fed gradients.
    uint64_t grad_draws = 0;
    /// The count of passes when it was last placed within one.
    uint64_t rewound_in = 0;
    /// Of a saved one.
    bool is_from_backward = false;
    uint64_t mark = 0;
    Id mark_number = kNone;
  };

  State& state_of(Id generator);
  Id move_to(Id generator, uint64_t mark);
  Id add_origin(Origin origin);
  void restore(Origin origin, State& state, Id mark, uint64_t index, bool in_backward);

  Trace& trace_;
  Streams streams_;
  std::vector<State> states_;
  std::map<std::pair<Id, uint64_t>, State> saved_;
  /// By thread.
  std::map<Id, Id> last_draw_;
  uint64_t passes_ = 0;
};

}  // namespace rngcheck::contracts::trace
