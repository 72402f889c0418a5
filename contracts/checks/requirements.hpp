// What several contracts require.
#pragma once

#include "contracts/model/contract.hpp"

namespace rngcheck::contracts {

void require_random(Context& context);
/// Throws NotCovered if the trial does not give the same output twice, which is for `determinism`
/// to report.
void require_repeatable(Context& context, const Trial& trial);

}  // namespace rngcheck::contracts
