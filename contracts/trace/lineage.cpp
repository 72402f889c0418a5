#include "contracts/trace/lineage.hpp"

#include <cstdint>
#include <functional>
#include <string>
#include <utility>

#include "rngcheck/text.hpp"

namespace rngcheck::contracts::trace {

Lineage::State& Lineage::state_of(Id generator) {
  states_.resize(trace_.generators.size());
  return states_[generator];
}

Id Lineage::move_to(Id generator, uint64_t mark) {
  State& state = state_of(generator);
  if (state.mark_number == kNone || state.mark != mark) {
    state.mark = mark;
    state.mark_number =
        streams_.number_of(std::hash<std::string>()(trace_.generators[generator].kind), mark);
  }
  return state.mark_number;
}

Id Lineage::add_origin(Origin origin) {
  const auto last = last_draw_.find(origin.thread);
  if (origin.kind == Origin::Kind::seed && last != last_draw_.end()) {
    Draw& draw = trace_.draws[last->second];
    const Op& op = trace_.op_of(draw);
    if (op.count == 1 && op.dtype.find("int") != std::string::npos) {
      draw.is_seed = true;
      origin.source = last->second;
    }
  }
  trace_.origins.push_back(std::move(origin));
  return static_cast<Id>(trace_.origins.size() - 1);
}

void Lineage::restore(Origin origin, State& state, Id mark, uint64_t index, bool in_backward) {
  const auto saved = saved_.find({mark, index});
  const bool was_saved = saved != saved_.end();
  state.origin = was_saved ? saved->second.origin : streams_.origin_of(mark);
  origin.is_adopted = origin.kind == Origin::Kind::restore && !was_saved &&
                      trace_.generators[origin.generator].is_global;
  const bool ends_replay = was_saved && in_backward && saved->second.is_from_backward;
  if (ends_replay) state.rewound_in = saved->second.rewound_in;
  // As after fork_rng around an evaluation or a recomputation, which then is to blame for nothing.
  if (ends_replay || (was_saved && saved->second.grad_draws == state.grad_draws)) {
    state.restore = saved->second.restore;
  } else if (state.origin == kNone) {
    state.origin = add_origin(std::move(origin));
    state.restore = kNone;
  } else if (origin.kind == Origin::Kind::restore) {
    state.restore = add_origin(std::move(origin));
  }
}

void Lineage::place(Origin origin, Position position, bool in_backward) {
  const Id generator = origin.generator;
  const Id mark = move_to(generator, position.mark);
  State& state = state_of(generator);
  if (in_backward) state.rewound_in = passes_;
  if (origin.kind == Origin::Kind::restore || origin.kind == Origin::Kind::found) {
    restore(std::move(origin), state, mark, position.index, in_backward);
  } else {
    state.origin = add_origin(std::move(origin));
    state.restore = kNone;
  }
  streams_.origin_of(mark) = state.origin;
  Id& first = trace_.generators[generator].first_origin;
  if (first == kNone) first = state.origin;
}

void Lineage::save(Id generator, Position position, bool in_backward) {
  const Id mark = move_to(generator, position.mark);
  State state = state_of(generator);
  state.is_from_backward = in_backward;
  if (state.origin != kNone) saved_[{mark, position.index}] = state;
}

void Lineage::skip(Id generator, Position before, Position after, int64_t words) {
  const Id start = move_to(generator, before.mark);
  const Id end = move_to(generator, after.mark);
  streams_.origin_of(end) = state_of(generator).origin;
  if (words > 0) streams_.tie(start, end, before.index + words - after.index);
}

void Lineage::add(Draw draw, Position after) {
  State& state = state_of(draw.generator);
  if (state.origin == kNone) refuse("a generator draws before it has a position");
  if (trace_.draws.size() == kNone) refuse("there are more than ", kNone - 1, " draws");
  draw.origin = state.origin;
  draw.restore = state.restore;
  draw.is_rewound = draw.in_backward && passes_ > 0 && state.rewound_in == passes_;
  if (draw.has_grad || trace_.site_of(draw).is(Within::function)) ++state.grad_draws;
  draw.stream = move_to(draw.generator, draw.mark);
  draw.is_saved = saved_.contains({draw.stream, draw.index});
  const Id end = move_to(draw.generator, after.mark);
  streams_.origin_of(end) = state.origin;
  if (draw.words > 0) streams_.tie(draw.stream, end, draw.index + draw.words - after.index);
  last_draw_[draw.thread] = static_cast<Id>(trace_.draws.size());
  trace_.draws.push_back(draw);
}

void Lineage::finish() {
  for (Draw& draw : trace_.draws) {
    const auto [stream, distance] = streams_.locate(draw.stream);
    draw.stream = stream;
    draw.start = static_cast<int64_t>(distance + draw.index);
  }
}

}  // namespace rngcheck::contracts::trace
