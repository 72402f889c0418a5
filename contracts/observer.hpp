#pragma once

#include "contracts/rig.hpp"

namespace rngcheck::contracts {

/// Repeated calls of one trial as the statistical contracts see them: the trial's output alone,
/// cut down to index 0 along each axis that it shares. An array is valid until the next call.
class Observer {
 public:
  Observer(Target target, const Trial& trial);

  const Array& run(State& state);
  const Array& draw(uint64_t seed) { return run(*rig.start(seed)); }

  Rig rig;

 private:
  std::vector<int> shared_axes_;
  Array reduced_;
};

}  // namespace rngcheck::contracts
