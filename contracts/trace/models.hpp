// Tells when a training starts over, as in a sweep, after which its numbers may come again.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>

#include "contracts/trace/trace.hpp"

namespace rngcheck::contracts::trace {

/// It is told of a process's events in their order. `weights` is the recorder's model number, and
/// 0 for tensors that are no parameters.
class Models {
 public:
  void begin_process() { by_weights_.clear(); }
  void note_load(int64_t weights, uint64_t module) {
    if (weights != 0) ++by_weights_[weights].loads[module];
  }
  void note_optimizer() { ++optimizers_; }
  void note_initialiser() { ++initialisers_; }

  Id new_model() { return count_++; }

  Id model_of_pass(int64_t weights, bool follows_a_trial) {
    Model& model = by_weights_[weights];
    // A second load swaps other weights out again, as after an evaluation of their average.
    const bool was_reset = !model.loads.empty() && std::ranges::all_of(model.loads, [](auto load) {
      return load.second == 1;
    });
    const bool was_rebuilt =
        model.optimizers != optimizers_ && (weights == 0 || model.initialisers != initialisers_);
    const bool is_new = model.number == kNone || was_reset || was_rebuilt || follows_a_trial;
    model = {is_new ? new_model() : model.number, optimizers_, initialisers_};
    return model.number;
  }

 private:
  /// The counts are as of its last pass.
  struct Model {
    Id number = kNone;
    int64_t optimizers = 0;
    int64_t initialisers = 0;
    /// Since then, by module.
    std::map<uint64_t, int> loads;
  };

  std::map<int64_t, Model> by_weights_;
  int64_t optimizers_ = 0;
  int64_t initialisers_ = 0;
  Id count_ = 0;
};

}  // namespace rngcheck::contracts::trace
