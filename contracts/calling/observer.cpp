#include "contracts/calling/observer.hpp"

#include <algorithm>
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
  if (purpose != Purpose::fit) law_ = target.subject.expectation(trial);
}

void Observer::keep_inputs() {
  const auto& buffers = rig.input_buffers();
  if (!changes_inputs_) {
    changes_inputs_ = !std::ranges::equal(
        buffers, rig.inputs(),
        [](const auto& buffer, const Array& input) { return buffer->read().bytes == input.bytes; });
  }
  if (*changes_inputs_) rig.write_inputs();
}

void Observer::call(State& state) {
  if (has_run_) keep_inputs();
  has_run_ = true;
  batched_.reset();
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
  return batched_ ? *batched_ : rig.view(rig.trial().output);
}

const Array& Observer::shown() {
  const Array* shown = batched_ ? &(reduced_ = fetch(*batched_)) : &rig.output(rig.trial().output);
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
