#include "contracts/calling/observer.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <utility>

#include "contracts/model/slices.hpp"
#include "contracts/support/mix.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::contracts {
namespace {

Array hashes_of(const Array& slices) {
  const int64_t length = slices.operand.shape[1];
  Array hashes({"the hash of slice", DType::u64, {slices.operand.shape[0]}});
  for (int64_t slice = 0, count = hashes.size(); slice < count; ++slice) {
    uint64_t hash = 0;
    for (int64_t i = slice * length; i < (slice + 1) * length; ++i)
      hash = mix(hash + slices.bits(i));
    hashes.set_bits(slice, hash);
  }
  return hashes;
}

}  // namespace

Observer::Observer(Target target, const Trial& trial, Purpose purpose)
    : rig(target, trial),
      observed(target.subject.info.observation_of(trial.output)),
      purpose_(purpose) {
  if (trial.output >= std::ssize(rig.output_buffers())) {
    throw NotCovered(cat("it has no output ", trial.output));
  }
  if (purpose != Purpose::fit) law_ = target.subject.expectation(trial);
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
  const Array* shown = &rig.output(rig.trial().output);
  const auto show = [&](Array array) { shown = &(reduced_ = std::move(array)); };
  if (!observed.shared_axes.empty()) show(first_along(*shown, observed.shared_axes));
  // Trials take turns by their seed.
  if (auto noise = law_ ? law_->noise(*shown, rig.trial().seed) : std::nullopt)
    show(std::move(*noise));
  if (purpose_ == Purpose::independence && !observed.related_axes.empty())
    show(hashes_of(by_slices(*shown, observed.related_axes)));
  return *shown;
}

}  // namespace rngcheck::contracts
