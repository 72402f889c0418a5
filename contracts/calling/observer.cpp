#include "contracts/calling/observer.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>

#include "impl/reference/elements.hpp"

namespace rngcheck::contracts {

Observer::Observer(Target target, const Trial& trial, Purpose purpose) : rig(target, trial) {
  if (trial.output >= std::ssize(rig.output_buffers())) {
    throw NotCovered(cat("it has no output ", trial.output));
  }
  for (const Observed& observed : target.subject.info.observed) {
    if (observed.output == trial.output) shared_axes_ = observed.shared_axes;
  }
  // Trials take turns by their seed. Indices suit a sampler that adds noise to each class, and the
  // two orders of quantiles one that inverts the CDF, with or without sorting.
  const uint64_t turn = trial.seed % 3;
  if (purpose == Purpose::fit || turn == 0) return;
  if (const Expected expected = target.subject.expectation(trial))
    quantile_of_ = expected->quantiles(turn == 2);
}

const Array& Observer::as_quantiles(const Array& indices) {
  reduced_ =
      Array({cat("the quantile of ", indices.operand.name), DType::f32, indices.operand.shape});
  for (int64_t i = 0, size = indices.size(); i < size; ++i)
    reduced_.set_value(i, quantile_of_(i, indices.value(i), 0.5));
  return reduced_;
}

void Observer::keep_inputs() {
  const auto& buffers = rig.input_buffers();
  if (!changes_inputs_) {
    changes_inputs_ = !std::ranges::equal(
        buffers, rig.inputs(),
        [](const auto& buffer, const Array& input) { return buffer->read().bytes == input.bytes; });
  }
  for (size_t i = 0; *changes_inputs_ && i < buffers.size(); ++i)
    buffers[i]->write(rig.inputs()[i]);
}

const Array& Observer::run(State& state) {
  if (has_run_) keep_inputs();
  has_run_ = true;
  rig.run(state);
  const Array& whole = rig.output(rig.trial().output);
  if (quantile_of_) return as_quantiles(whole);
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
