#include "contracts/planning/pairings.hpp"
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "contracts/calling/observer.hpp"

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
  const auto observer = std::make_shared<Observer>(target, trial);
  const auto draw = [observer](uint64_t seed) {
    const Array* const output = &observer->draw(seed);
    return std::pair(output, output);
  };
  return {draw, "the call", "the call"};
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
