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

/// Many short calls on a GPU, with one wait and one copy for them all. Each call keeps its output
/// in a place of its own, so work that strays off the stream does no harm.
class Batch {
 public:
  /// How many calls of each rig a batch may take; under 2 if they cannot be batched.
  static int64_t capacity(std::span<Rig* const> rigs);

  /// It keeps the trial's output from `calls` calls of each of the rigs.
  Batch(std::span<Rig* const> kept, int64_t calls);

  /// While `calls` runs, those rigs and the `others` only queue their calls. False if the outputs
  /// are lost, because the subject returns the same memory again.
  bool fill(std::span<Rig* const> others, const std::function<void()>& calls);
  /// For a rig that has joined.
  void queue(const Rig& rig, State& state, Invocation call);

  ArrayView output(size_t rig, int64_t call) const;

 private:
  /// The places of one rig's outputs.
  struct Row {
    Rig* rig;
    const GuardedBuffer* model;
    int64_t first;
    int64_t stride;
    int64_t used = 0;
  };

  struct Loan {
    Lent output;
    /// Null if it is not kept.
    std::byte* place;
  };

  std::byte* place(const Row& row, int64_t call) const;
  bool collect_loans();

  std::vector<Row> rows_;
  void* stream_;
  std::unique_ptr<GuardedBuffer> places_;
  const Array* on_host_ = nullptr;
  std::vector<Loan> loans_;
};

}  // namespace rngcheck::contracts
