#include "contracts/observer.hpp"

#include <algorithm>

#include "impl/reference/elements.hpp"

namespace rngcheck::contracts {

Observer::Observer(Target target, const Trial& trial) : rig(target, trial) {
  if (trial.output >= std::ssize(rig.output_slots())) {
    throw NotCovered(cat("it has no output ", trial.output));
  }
  for (const Observed& observed : target.subject.info.observed) {
    if (observed.output == trial.output) shared_axes_ = observed.shared_axes;
  }
}

const Array& Observer::run(State& state) {
  rig.run(state);
  const Array& whole = rig.output(rig.trial().output);
  if (shared_axes_.empty()) return whole;

  Tensor view =
      Tensor::dense(const_cast<std::byte*>(whole.bytes.data()), whole.dtype(), whole.operand.shape);
  for (const int axis : shared_axes_) view.shape[axis] = std::min<int64_t>(view.shape[axis], 1);
  reduced_ =
      Array({whole.operand.name, whole.dtype(), {view.extents().begin(), view.extents().end()}});
  for (int64_t i = 0, size = reduced_.size(); i < size; ++i) {
    reduced_.set_bits(i, reference::load_bits(view, i));
  }
  return reduced_;
}

}  // namespace rngcheck::contracts
