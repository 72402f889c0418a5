#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "contracts/calling/guarded_buffer.hpp"
#include "contracts/model/subject.hpp"

namespace rngcheck::contracts {

class Rig;

/// Many calls on a GPU, with one wait for them all. Each call keeps its output in a place of its
/// own, so work that strays off the stream does no harm.
class Batch {
 public:
  /// How many calls of each rig a batch may take; under 2 if they cannot be batched.
  static int64_t capacity(std::span<Rig* const> rigs);

  /// It keeps the trial's output, or all of them, from `calls` calls of each of the rigs.
  Batch(std::span<Rig* const> kept, int64_t calls, bool keeps_all = false);

  /// While `calls` runs, those rigs and the `others` only queue their calls. False if the outputs
  /// are lost, because the subject returns the same memory again.
  bool fill(std::span<Rig* const> others, const std::function<void()>& calls);
  /// For a rig that has joined.
  void queue(const Rig& rig, State& state, Invocation call);
  /// After `fill`, on any thread: brings the outputs to the host if they are all judged there.
  void fetch_if_short();

  ArrayView output(const Rig& rig, size_t index, int64_t call) const;

 private:
  /// One output of one rig, from call after call.
  struct Row {
    const Rig* rig;
    size_t output;
    int64_t first;
    int64_t stride;
    std::vector<ArrayView> views;

    const GuardedBuffer& model() const;
  };

  struct Loan {
    Lent output;
    /// Null if it is not kept, or is judged where it lies.
    std::byte* place;
  };

  bool are_loans_apart();
  void copy_loans();

  std::vector<Rig*> rigs_;
  int64_t calls_;
  std::vector<Row> rows_;
  void* stream_;
  /// Null if the outputs stay where the subject made them.
  std::unique_ptr<GuardedBuffer> places_;
  std::vector<Loan> loans_;
};

}  // namespace rngcheck::contracts
