#include "contracts/planning/pairings.hpp"
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "contracts/calling/observer.hpp"
#include "contracts/model/slices.hpp"

namespace rngcheck::contracts {
namespace {

auto in_a_row(const std::shared_ptr<Observer>& first, const std::shared_ptr<Observer>& second,
              std::function<void(State&)> between) {
  return [first, second, pause = std::move(between)](uint64_t seed) {
    const auto state = first->rig.start(seed);
    const Array* const x = &first->run(*state);
    if (pause) pause(*state);
    return std::pair(x, &second->run(*state));
  };
}

}  // namespace

Pairing one_call(Target target, const Trial& trial) {
  const auto observer = std::make_shared<Observer>(target, trial, Observer::Purpose::independence);
  const auto draw = [observer](uint64_t seed) {
    const Array* const output = &observer->draw(seed);
    return std::pair(output, output);
  };
  return {draw, "the call", "the call"};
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
    return std::pair<const Array*, const Array*>(&sides->front(), &sides->back());
  };
  if (bit == 0) return {draw, "the even slices", "the odd slices"};
  return {draw, cat("every other block of ", int64_t{1} << bit, " slices"), "the blocks between"};
}

Pairing calls_in_a_row(Target target, const Trial& trial, const Shape& later_shape,
                       std::function<void(State&)> between) {
  Trial later = trial;
  later.shape = later_shape;
  const auto first = std::make_shared<Observer>(target, trial);
  const auto second = std::make_shared<Observer>(target, later);
  return {in_a_row(first, second, std::move(between)), "the first call", "the next call"};
}

Pairing beside_neighbour(Target target, const Trial& trial, bool neighbour_first) {
  const Subject* const neighbour = target.subject.neighbour();
  if (neighbour == nullptr) throw DoesNotApply("nothing else draws from its generator");
  auto first = std::make_shared<Observer>(target, trial);
  const int64_t size = first->rig.output_buffers()[trial.output]->tensor().size();
  auto second = std::make_shared<Observer>(target.beside(*neighbour, target.backend),
                                           Trial{.shape = {size}, .offset = trial.offset});
  if (neighbour_first) std::swap(first, second);
  return {in_a_row(first, second, {}), neighbour_first ? "the uniform just before" : "the call",
          neighbour_first ? "the call" : "the uniform just after"};
}

Pairing separate_calls(Target target, const Trial& first, const Trial& second,
                       std::function<std::pair<uint64_t, uint64_t>(uint64_t)> seeds) {
  const auto x = std::make_shared<Observer>(target, first);
  const auto y = std::make_shared<Observer>(target, second);
  const auto draw = [x, y, relate = std::move(seeds)](uint64_t seed) {
    const auto [x_seed, y_seed] = relate ? relate(seed) : std::pair(seed, seed);
    const Array* const x_output = &x->draw(x_seed);
    return std::pair(x_output, &y->draw(y_seed));
  };
  return {draw, cat("the call at offset ", first.offset),
          cat("the call at offset ", second.offset)};
}

std::optional<Failure> check_pairing(const Context& context, const Trial& trial,
                                     const Pairing& pairing, std::string_view cause) {
  auto failure = find_dependence(pairing, trial.seed, context.alpha, context.effort);
  if (failure) failure->cause = cause;
  return failure;
}

}  // namespace rngcheck::contracts
