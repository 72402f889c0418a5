#include "contracts/calling/rig.hpp"

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "contracts/calling/batch.hpp"
#include "contracts/calling/heartbeat.hpp"
#include "contracts/support/stopwatch.hpp"
#include "rngcheck/cuda.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::contracts {
namespace {

/// What the wait for a whole batch may take on top of the timeout.
constexpr double kBatchSeconds = 1;

constinit std::atomic<bool> gpu_was_called = false;
constinit std::atomic<double> seconds_called = 0;

/// A slow but sound kernel must not be taken for a hung one.
double extra_seconds(Backend backend, const Trial& trial) {
  constexpr double kPerElement = 2e-7;
  constexpr double kLoadingGpuCode = 10;
  const bool loading = backend == Backend::cuda && !gpu_was_called.exchange(true);
  return kPerElement * static_cast<double>(trial.size()) + (loading ? kLoadingGpuCode : 0);
}

void require_declared_offsets(const Subject& subject, const State& state, const Trial& trial) {
  const SubjectInfo& info = subject.info;
  if (info.offset_bits == 64) return;
  const uint64_t end = state.offset() + (info.state_is_ours ? subject.advance(trial) : 1);
  if (end > uint64_t{1} << info.offset_bits)
    throw DoesNotApply(cat("the call would pass offset 2^", info.offset_bits));
}

}  // namespace

Rig::Rig(Target target, Trial trial) : target_(target), trial_(std::move(trial)), call_(trial_) {
  target_.keep_time();
  if (target_.backend == Backend::cuda) stream_ = cuda::make_stream(0);
  call_.experiment = {};
  const Signature signature = target_.subject.signature(trial_);
  for (const Operand& operand : signature.inputs) {
    input_buffers_.push_back(make_buffer(operand));
    input_tensors_.push_back(input_buffers_.back()->tensor());
    inputs_.emplace_back(operand);
  }
  for (const Operand& operand : signature.outputs) {
    const bool shared = trial_.placement.in_place && output_buffers_.empty() && !inputs_.empty();
    output_buffers_.push_back(shared ? input_buffers_.front() : make_output_buffer(operand));
    output_tensors_.push_back(output_buffers_.back()->tensor());
  }
  target_.subject.make_inputs(trial_, inputs_);
  write_inputs();
}

std::shared_ptr<GuardedBuffer> Rig::make_buffer(const Operand& operand) const {
  // Ours only get a copy of such a subject's outputs, so its inputs alone are placed.
  const Placement placement =
      target_.subject.info.allocates_outputs ? Placement{} : trial_.placement;
  return std::make_shared<GuardedBuffer>(operand, placement, target_.backend, stream(),
                                         target_.handling);
}

std::shared_ptr<GuardedBuffer> Rig::make_output_buffer(const Operand& operand) const {
  const Handling& handling = target_.handling;
  if (!handling.places_outputs || !handling.judges_on_gpu) return make_buffer(operand);
  try {
    if (element_count(operand.shape) >= GuardedBuffer::kLeastOnGpu)
      return std::make_shared<GuardedBuffer>(operand, Placement{}, Backend::cuda, stream(),
                                             handling);
  } catch (const TooLittleMemory&) {
    return make_buffer(operand);
  }
  return std::make_shared<GuardedBuffer>(operand, Placement{}, Backend::cpu, nullptr, handling);
}

std::unique_ptr<State> Rig::start(std::optional<uint64_t> seed) {
  call_.seed = seed.value_or(trial_.seed);
  std::unique_ptr<State> state = target_.subject.make_state(trial_.setting);
  state->seed(call_.seed, trial_.subsequence);
  if (trial_.offset != 0) state->seek(trial_.offset);
  for (size_t i = 0; i < trial_.earlier.size(); ++i) {
    if (i == earlier_.size()) {
      earlier_.push_back(
          std::make_unique<Rig>(target_, resized(target_.subject, call_, trial_.earlier[i])));
      earlier_.back()->join(batch_);
    } else if (batch_ == nullptr) {
      earlier_[i]->write_inputs();
    }
    earlier_[i]->call_.seed = call_.seed;
    earlier_[i]->run(*state);
  }
  return state;
}

void Rig::join(Batch* batch) {
  batch_ = batch;
  for (const auto& rig : earlier_) rig->join(batch);
}

void Rig::show(const Batch& batch, int64_t call) {
  shown_batch_ = &batch;
  shown_call_ = call;
}

void Rig::write_inputs() {
  for (size_t i = 0; i < inputs_.size(); ++i) input_buffers_[i]->write(inputs_[i]);
}

void Rig::replace_input(size_t index, Array elements) {
  if (inputs_.empty()) {
    held_input_ = std::move(elements);
    return;
  }
  input_buffers_.at(index)->write(inputs_.at(index) = std::move(elements));
}

void Rig::run(State& state, uint8_t dirt) {
  require_declared_offsets(target_.subject, state, trial_);
  Invocation call = invocation();
  call.may_wait = true;
  call.dirt = dirt;
  if (held_input_) call.first_input = &*held_input_;
  shown_batch_ = nullptr;
  if (batch_ != nullptr) {
    const InSubject marker(&call_, kBatchSeconds);
    return batch_->queue(*this, state, call);
  }
  if (!target_.subject.info.allocates_outputs) {
    for (const auto& buffer : output_buffers_) buffer->fill(dirt);
  }
  if (trial_.placement.in_place && !inputs_.empty()) input_buffers_.front()->write(inputs_.front());
  watch([&] { target_.subject.run(state, call); });
}

void Rig::queue(State& state) { target_.subject.run(state, invocation()); }

void Rig::watch(const std::function<void()>& work) {
  const bool on_gpu = target_.backend == Backend::cuda;
  // Waiting on both sides leaves work that strays off the stream to the `stream` contract alone.
  if (on_gpu) cuda::synchronize(stream());
  std::unique_lock<std::mutex> turn;
  if (target_.one_at_a_time != nullptr) turn = std::unique_lock(*target_.one_at_a_time);
  target_.keep_time();
  const InSubject marker(&call_, extra_seconds(target_.backend, trial_));
  const Stopwatch stopwatch;
  try {
    work();
  } catch (const SubjectFault&) {
    if (on_gpu) cuda::synchronize_device(0);  // A broken context is the better diagnosis.
    throw;
  }
  if (on_gpu) cuda::synchronize_device(0);
  const double seconds = stopwatch.seconds();
  limit_fastest_call(seconds);
  seconds_called += seconds;
}

void Rig::poison(uint8_t byte) {
  for (const auto& buffer : output_buffers_) buffer->fill_with_guards(byte);
  for (size_t i = 0; i < inputs_.size(); ++i) {
    input_buffers_[i]->fill_with_guards(byte);
    input_buffers_[i]->write(inputs_[i]);
  }
}

const Array& Rig::output(size_t index) {
  if (shown_batch_ == nullptr) return output_buffers_[index]->read();
  fetched_.resize(output_buffers_.size());
  return fetched_[index] = fetch(view(index));
}

ArrayView Rig::view(size_t index) {
  if (shown_batch_ == nullptr) return output_buffers_[index]->view();
  return shown_batch_->output(*this, index, shown_call_);
}

std::vector<Array> Rig::outputs() {
  std::vector<Array> arrays;
  arrays.reserve(output_buffers_.size());
  for (size_t i = 0; i < output_buffers_.size(); ++i) arrays.push_back(output(i));
  return arrays;
}

KeptOutputs Rig::keep() {
  KeptOutputs kept;
  kept.reserve(output_buffers_.size());
  for (size_t i = 0; i < output_buffers_.size(); ++i) kept.emplace_back(view(i));
  return kept;
}

KeptOutputs Rig::outputs_under(std::optional<uint64_t> seed) {
  run(*start(seed));
  return keep();
}

std::optional<Difference> Rig::difference_from(const KeptOutputs& expected) {
  for (size_t i = 0; i < expected.size(); ++i) {
    if (!have_same_bits(expected[i].view(), view(i))) return first_difference(expected, keep());
  }
  return std::nullopt;
}

Invocation Rig::invocation() const {
  return {trial_, target_.backend, input_tensors_, output_tensors_, stream()};
}

uint64_t calls_worth(const Rig& rig, uint64_t planned) {
  const int64_t elements = rig.output_buffers()[rig.trial().output]->tensor().size();
  const uint64_t excess = std::max<int64_t>(elements / std::max<int64_t>(rig.trial().size(), 1), 1);
  return std::max<uint64_t>(planned / excess, 1);
}

double seconds_in_subjects() { return seconds_called; }

bool has_called_gpu() { return gpu_was_called; }

Outcome evaluate(Target target, const Trial& trial, const std::optional<Bytes>& saved) {
  Rig rig(target, trial);
  const auto state = saved ? target.subject.make_state(trial.setting) : rig.start();
  if (saved) state->restore(*saved);
  rig.run(*state);
  Outcome outcome{rig.outputs()};
  if (target.subject.info.has_offset) outcome.offset_after = state->offset();
  return outcome;
}

Trial resized(const Subject& subject, Trial trial, int64_t n) {
  trial.shape = subject.info.shapes.near(n);
  trial.earlier.clear();
  trial.part.reset();
  return trial;
}

}  // namespace rngcheck::contracts
