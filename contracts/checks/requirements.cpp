#include "contracts/checks/requirements.hpp"

#include "contracts/calling/rig.hpp"

namespace rngcheck::contracts {

void require_random(Context& context) {
  if (!context.info().is_random) throw DoesNotApply("it draws no random numbers");
}

void require_repeatable(Context& context, const Trial& trial) {
  const KeptOutputs first = Rig(context.target, trial).outputs_under();
  if (first_difference(first, Rig(context.target, trial).outputs_under())) {
    throw NotCovered("its output is not repeatable; see determinism");
  }
}

}  // namespace rngcheck::contracts
