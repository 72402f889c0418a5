#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>

#include "contracts/calling/rig.hpp"

namespace rngcheck::contracts {

/// Repeated calls of one trial as the statistical contracts see them: the trial's output alone,
/// cut down to index 0 along each axis that it shares. An array is valid until the next call.
class Observer {
 public:
  enum class Purpose {
    /// The law's noise, if it has any. Two rows with different probabilities make unrelated
    /// indices of one uniform, and the picks of one row are related though their noise is not.
    dependence,
    /// That, with one value for each slice of related elements, so that all are independent.
    independence,
    /// The values themselves.
    fit,
    /// Those, and the call's other outputs are read from the rig.
    support,
  };

  Observer(Target target, const Trial& trial, Purpose purpose = Purpose::dependence);

  const Array& run(State& state);
  const Array& draw(uint64_t seed);

  void call(State& state);
  /// The output of the last call.
  const Array& shown();
  /// The same, but left where it is if it needs no work on the host.
  ArrayView view();
  bool shows_output_as_it_is() const;
  Purpose purpose() const { return purpose_; }
  /// Calls have shown that it does not change them.
  bool leaves_its_inputs() const { return rig.inputs().empty() || changes_inputs_ == false; }

  Rig rig;
  Observed observed;

 private:
  /// A subject that changes its inputs gets them afresh for each call. `memory` reports that; here
  /// the decaying outputs would only mislead the statistics, and draw them out.
  void keep_inputs();
  bool has_changed_an_input() const;

  Purpose purpose_;
  bool has_run_ = false;
  std::optional<bool> changes_inputs_;
  /// Until that is known, copies of the inputs that are compared on the GPU.
  std::map<size_t, Kept> first_inputs_;
  Expected law_;
  Array reduced_;
};

}  // namespace rngcheck::contracts
