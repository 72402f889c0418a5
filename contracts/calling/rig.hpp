#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "contracts/calling/guarded_buffer.hpp"
#include "contracts/calling/kept.hpp"
#include "contracts/model/subject.hpp"

namespace rngcheck::contracts {

class Batch;

/// The tensors and the stream for calls of one trial, with the inputs in place.
class Rig {
 public:
  Rig(Target target, Trial trial);

  /// A new state as it is just before the trial's call, under `seed` or else the trial's own.
  std::unique_ptr<State> start(std::optional<uint64_t> seed = {});

  /// Sets each byte of the outputs to `dirt`, calls the subject and waits for all device work.
  void run(State& state, uint8_t dirt = 0);
  /// Until it is given null, `run` leaves the call to the batch.
  void join(Batch* batch);
  /// Takes that call of the batch for the last one, until the next.
  void show(const Batch& batch, int64_t call);
  /// A batch has shown that a call takes no longer.
  void limit_fastest_call(double seconds) { fastest_call_ = std::min(fastest_call_, seconds); }
  /// Only calls the subject.
  void queue(State& state);
  /// Runs the subject's code in `work`, and waits for all device work.
  void watch(const std::function<void()>& work);
  /// For the later calls. A subject that holds its inputs can only be given another first one.
  void replace_input(size_t index, Array elements);
  /// Afresh, for a subject that may have changed them.
  void write_inputs();
  /// Sets every byte outside the inputs' elements, guard zones included.
  void poison(uint8_t byte);

  /// Valid until that output is read again.
  const Array& output(size_t index);
  std::vector<Array> outputs();
  /// Valid until the next call or read.
  ArrayView view(size_t index);
  KeptOutputs keep();
  /// Starts, runs and keeps.
  KeptOutputs outputs_under(std::optional<uint64_t> seed = {});
  /// Of the last call's outputs.
  std::optional<Difference> difference_from(const KeptOutputs& expected);

  const Target& target() const { return target_; }
  /// In seconds, with the wait for the device.
  double fastest_call() const { return fastest_call_; }
  const Trial& trial() const { return trial_; }
  void* stream() const { return stream_.get(); }
  Invocation invocation() const;
  const std::vector<Array>& inputs() const { return inputs_; }
  // Under `in_place` the first buffer of each is the same.
  const std::vector<std::shared_ptr<GuardedBuffer>>& input_buffers() const {
    return input_buffers_;
  }
  const std::vector<std::shared_ptr<GuardedBuffer>>& output_buffers() const {
    return output_buffers_;
  }

 private:
  std::shared_ptr<GuardedBuffer> make_buffer(const Operand& operand) const;
  std::shared_ptr<GuardedBuffer> make_output_buffer(const Operand& operand) const;

  Target target_;
  Trial trial_;
  /// The trial under the seed of the latest `start`, for reports of a crash.
  Trial call_;
  std::shared_ptr<void> stream_;
  std::vector<Array> inputs_;
  std::optional<Array> held_input_;
  std::vector<std::shared_ptr<GuardedBuffer>> input_buffers_;
  std::vector<std::shared_ptr<GuardedBuffer>> output_buffers_;
  std::vector<Tensor> input_tensors_;
  std::vector<Tensor> output_tensors_;
  /// For the calls that come before the trial's.
  std::vector<std::unique_ptr<Rig>> earlier_;
  Batch* batch_ = nullptr;
  /// If set, it holds the outputs of the last call.
  const Batch* shown_batch_ = nullptr;
  int64_t shown_call_ = 0;
  std::vector<Array> fetched_;
  double fastest_call_ = INFINITY;
};

/// A plan counts calls by the trial's size. This is how many give as many elements, if the output
/// is larger than that; at least one.
uint64_t calls_worth(const Rig& rig, uint64_t planned);

/// What calls of any subject have taken so far in this process.
double seconds_in_subjects();

/// Whether any subject has been called on the GPU in this process.
bool has_called_gpu();

/// Runs the trial's call, from `saved` if given and else from the trial's own state.
Outcome evaluate(Target target, const Trial& trial, const std::optional<Bytes>& saved = {});

/// The same trial with about `n` elements, and no calls before it.
Trial resized(const Subject& subject, Trial trial, int64_t n);

}  // namespace rngcheck::contracts
