// An operator that is bound to its tensors, for loops and CUDA graphs:
//
//   const auto op = prepare_multiplex(candidates, ids, out);  // validates and allocates
//   op->run({.stream = stream});                              // only queues work
//   op->check(stream);                                        // waits, and throws on a bad id
#pragma once

#include "rngcheck/device.hpp"

namespace rngcheck {

/// The tensors' memory, and this object, must outlive every run and every graph that holds one.
/// The tensors' contents may change between runs. Two runs of one object must not overlap.
class PreparedOperator {
 public:
  explicit PreparedOperator(Device device) : device_(device) {}
  virtual ~PreparedOperator() = default;
  PreparedOperator(const PreparedOperator&) = delete;
  PreparedOperator& operator=(const PreparedOperator&) = delete;

  /// On the host, does the work or refuses bad data. On CUDA, queues it without waiting or
  /// allocating, and leaves bad data to `check`.
  void run(Execution execution = {}) {
    execution.backend = select_backend(execution, device_);
    execute(execution);
  }

  /// Waits for `stream`, then refuses the first bad element that any run since the last check met.
  virtual void check(void* /*stream*/) {}

 private:
  /// `execution.backend` is set, and suits the device.
  virtual void execute(const Execution& execution) = 0;

  Device device_;
};

}  // namespace rngcheck
