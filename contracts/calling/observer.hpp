#pragma once

#include <cstdint>
#include <optional>
#include <vector>
#include "contracts/calling/rig.hpp"

namespace rngcheck::contracts {

/// Repeated calls of one trial as the statistical contracts see them: the trial's output alone,
/// cut down to index 0 along each axis that it shares. An array is valid until the next call.
class Observer {
 public:
  /// Two rows with different probabilities make unrelated indices of one uniform. So for
  /// `dependence` a categorical output may be shown as each index's quantile within its row.
  enum class Purpose { dependence, fit };

  Observer(Target target, const Trial& trial, Purpose purpose = Purpose::dependence);

  const Array& run(State& state);
  const Array& draw(uint64_t seed) { return run(*rig.start(seed)); }

  Rig rig;

 private:
  const Array& as_quantiles(const Array& indices);
  /// A subject that changes its inputs gets them afresh for each call. `memory` reports that; here
  /// the decaying outputs would only mislead the statistics, and draw them out.
  void keep_inputs();

  bool has_run_ = false;
  std::optional<bool> changes_inputs_;
  QuantileOf quantile_of_;
  std::vector<int> shared_axes_;
  Array reduced_;
};

}  // namespace rngcheck::contracts
