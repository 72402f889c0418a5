#include "contracts/model/contract.hpp"

#include <algorithm>

namespace rngcheck::contracts {

void Contract::validate(const Experiment& experiment) const {
  if (experiment.kind == Experiment::Kind::usual ||
      std::ranges::count(experiments, experiment.kind) > 0)
    return;
  refuse(name, " has no experiment '", experiment.kind, "'", experiments.empty() ? "" : "; it has ",
         join(experiments));
}

}  // namespace rngcheck::contracts
