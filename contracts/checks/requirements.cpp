#include "contracts/checks/requirements.hpp"

#include "contracts/calling/rig.hpp"

namespace rngcheck::contracts {

void require_random(Context& context) {
  if (!context.info().is_random) throw DoesNotApply("it draws no random numbers");
}

void require_repeatable(Context& context, const Trial& trial) {
  const Outcome first = evaluate(context.target, trial);
  if (first_difference(first.outputs, evaluate(context.target, trial).outputs)) {
    throw NotCovered("its output is not repeatable; see determinism");
  }
}

}  // namespace rngcheck::contracts
