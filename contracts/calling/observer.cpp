#include "contracts/calling/observer.hpp"

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <utility>

#include "contracts/model/slices.hpp"
#include "contracts/support/home_thread.hpp"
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
  if (purpose == Purpose::dependence || purpose == Purpose::independence)
    law_ = target.subject.expectation(trial);
}

bool Observer::has_changed_an_input() const {
  for (size_t i = 0; i < rig.inputs().size(); ++i) {
    const ArrayView first =
        first_inputs_.contains(i) ? first_inputs_.at(i).view() : ArrayView(rig.inputs()[i]);
    if (!have_same_bits(first, rig.input_buffers()[i]->view())) return true;
  }
  return false;
}

void Observer::keep_inputs() {
  if (!has_run_) {
    for (size_t i = 0; i < rig.inputs().size(); ++i) {
      GuardedBuffer& buffer = *rig.input_buffers()[i];
      if (buffer.is_judged_on_gpu()) first_inputs_.emplace(i, buffer.view());
    }
    return;
  }
  if (!changes_inputs_) changes_inputs_ = has_changed_an_input();
  first_inputs_.clear();
  if (*changes_inputs_) rig.write_inputs();
}

void Observer::call(State& state) {
  keep_inputs();
  has_run_ = true;
  rig.run(state);
}

const Array& Observer::run(State& state) {
  call(state);
  return shown();
}

const Array& Observer::draw(uint64_t seed) {
  HomeThread::run([&] { call(*rig.start(seed)); });
  return shown();
}

bool Observer::shows_output_as_it_is() const {
  return observed.shared_axes.empty() && (!law_ || law_->is_same_everywhere()) &&
         (purpose_ != Purpose::independence || observed.related_axes.empty());
}

ArrayView Observer::view() {
  if (!shows_output_as_it_is()) return shown();
  return rig.view(rig.trial().output);
}

const Array& Observer::shown() {
  const Array* shown = &rig.output(rig.trial().output);
  const auto reduce = [&](Array array) { shown = &(reduced_ = std::move(array)); };
  if (!observed.shared_axes.empty()) reduce(first_along(*shown, observed.shared_axes));
  // Trials take turns by their seed.
  if (auto noise = law_ ? law_->noise(*shown, rig.trial().seed) : std::nullopt)
    reduce(std::move(*noise));
  if (purpose_ == Purpose::independence && !observed.related_axes.empty())
    reduce(hashes_of(by_slices(*shown, observed.related_axes)));
  return *shown;
}

}  // namespace rngcheck::contracts
