#include "contracts/planning/pairings.hpp"
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "contracts/calling/observer.hpp"
#include "contracts/calling/read_ahead.hpp"
#include "contracts/model/slices.hpp"

namespace rngcheck::contracts {
namespace {

using Observers = std::vector<std::shared_ptr<Observer>>;

/// The first observer's output with the last one's.
Pairing pairing_of(const Observers& observers, const std::shared_ptr<ReadAhead>& calls,
                   std::string x_name, std::string y_name) {
  const auto draw = [observers, calls](uint64_t seed) {
    calls->go_to(seed);
    const ArrayView x = observers.front()->view();
    return std::pair(x, observers.size() == 1 ? x : observers.back()->view());
  };
  return {.draw = draw,
          .x_name = std::move(x_name),
          .y_name = std::move(y_name),
          .expect = [calls](std::span<const uint64_t> seeds) { calls->expect(seeds); },
          .may_use_gpu = observers.front()->rig.target().handling.judges_on_gpu};
}

std::shared_ptr<ReadAhead> in_a_row(const Observers& both, const Pause& pause) {
  const Rig& first = both.front()->rig;
  const auto between =
      pause.calls > 0 ? std::make_shared<Rig>(first.target(), first.trial()) : nullptr;
  const auto calls = [both, between, pause](uint64_t seed) {
    const auto state = both.front()->rig.start(seed);
    both.front()->call(*state);
    for (uint64_t call = 0; call < pause.calls; ++call) between->run(*state);
    if (pause.skip != 0) state->seek(state->offset() + pause.skip);
    both.back()->call(*state);
  };
  return std::make_shared<ReadAhead>(both, calls,
                                     between ? std::vector{between.get()} : std::vector<Rig*>{});
}

}  // namespace

Pairing one_call(Target target, const Trial& trial) {
  const auto observer = std::make_shared<Observer>(target, trial, Observer::Purpose::independence);
  return pairing_of({observer}, std::make_shared<ReadAhead>(observer), "the call", "the call");
}

Pairing parted_slices(Target target, const Trial& trial, std::vector<int> axes, int bit) {
  const auto observer = std::make_shared<Observer>(target, trial);
  const auto sides = std::make_shared<std::array<Array, 2>>();
  const auto draw = [observer, sides, related = std::move(axes), bit](uint64_t seed) {
    const Array slices = by_slices(observer->draw(seed), related);
    std::array<std::vector<int64_t>, 2> numbers;
    for (int64_t slice = 0; slice < slices.operand.shape[0]; ++slice)
      numbers.at((slice >> bit) % 2).push_back(slice);
    for (size_t side = 0; side < 2; ++side) {
      sides->at(side) = take_rows(slices, numbers.at(side));
      sides->at(side).operand.name = "slices";
    }
    return std::pair<ArrayView, ArrayView>(sides->front(), sides->back());
  };
  if (bit == 0) return {draw, "the even slices", "the odd slices"};
  return {draw, cat("every other block of ", int64_t{1} << bit, " slices"), "the blocks between"};
}

Pairing calls_in_a_row(Target target, const Trial& trial, const Shape& later_shape, Pause pause) {
  Trial later = trial;
  later.shape = later_shape;
  const Observers both = {std::make_shared<Observer>(target, trial),
                          std::make_shared<Observer>(target, later)};
  return pairing_of(both, in_a_row(both, pause), "the first call", "the next call");
}

Pairing beside_neighbour(Target target, const Trial& trial, bool neighbour_first) {
  const Subject* const neighbour = target.subject.neighbour();
  if (neighbour == nullptr) throw DoesNotApply("nothing else draws from its generator");
  auto first = std::make_shared<Observer>(target, trial);
  const int64_t size = first->rig.output_buffers()[trial.output]->tensor().size();
  auto second = std::make_shared<Observer>(target.beside(*neighbour, target.backend),
                                           Trial{.shape = {size}, .offset = trial.offset});
  if (neighbour_first) std::swap(first, second);
  return pairing_of({first, second}, in_a_row({first, second}, {}),
                    neighbour_first ? "the uniform just before" : "the call",
                    neighbour_first ? "the call" : "the uniform just after");
}

Pairing separate_calls(Target target, const Trial& first, const Trial& second,
                       std::function<std::pair<uint64_t, uint64_t>(uint64_t)> seeds) {
  const auto x = std::make_shared<Observer>(target, first);
  const auto y = std::make_shared<Observer>(target, second);
  const auto calls = [x, y, relate = std::move(seeds)](uint64_t seed) {
    const auto [x_seed, y_seed] = relate ? relate(seed) : std::pair(seed, seed);
    x->call(*x->rig.start(x_seed));
    y->call(*y->rig.start(y_seed));
  };
  return pairing_of({x, y}, std::make_shared<ReadAhead>(Observers{x, y}, calls),
                    cat("the call at offset ", first.offset),
                    cat("the call at offset ", second.offset));
}

std::optional<Failure> check_pairing(const Context& context, const Trial& trial,
                                     const Pairing& pairing, std::string_view cause) {
  auto failure = find_dependence(pairing, trial.seed, context.alpha, context.effort);
  if (failure) failure->cause = cause;
  return failure;
}

}  // namespace rngcheck::contracts
