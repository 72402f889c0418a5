#include "contracts/checks/requirements.hpp"

#include "contracts/calling/rig.hpp"

namespace rngcheck::contracts {

void require_random(Context& context) {
  if (!context.info().is_random) throw DoesNotApply("it draws no random numbers");
}

void require_repeatable(Context& context, const Trial& trial) {
  const KeptOutputs first = outputs_of(context.target, trial);
  if (first_difference(first, outputs_of(context.target, trial))) {
    throw NotCovered("its output is not repeatable; see determinism");
  }
}

}  // namespace rngcheck::contracts
