#include "contracts/contract.hpp"

namespace rngcheck::contracts {

Failure failure_from(const Difference& difference, std::string_view situation, std::string cause) {
  return {cat(situation, ": ", difference.text), std::move(cause), difference.index};
}

void require_random(Context& context) {
  if (!context.info().is_random) throw NotCovered("it draws no random numbers");
}

void require_repeatable(Context& context, const Trial& trial) {
  const Outcome first = evaluate(context.target, trial);
  if (first_difference(first.outputs, evaluate(context.target, trial).outputs)) {
    throw NotCovered("its output is not repeatable; see determinism");
  }
}

}  // namespace rngcheck::contracts
