#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "contracts/model/array.hpp"
#include "contracts/model/subject.hpp"

namespace rngcheck::contracts {

/// Copies to or from the memory of `backend`, and waits for the copy.
void copy_bytes(void* to, const void* from, size_t bytes, Backend backend, void* stream);

/// The memory of one operand, placed as a trial asks, with a guard zone on both sides.
class GuardedBuffer {
 public:
  /// Throws NotCovered if there is no room.
  GuardedBuffer(const Operand& operand, const Placement& placement, Backend backend, void* stream,
                Handling handling = {});

  const Tensor& tensor() const { return tensor_; }
  const Operand& operand() const { return staged_.operand; }
  /// Below this many elements, fetching an output takes less than launching kernels on it.
  static constexpr int64_t kLeastOnGpu = 1 << 14;
  bool is_judged_on_gpu() const { return is_judged_on_gpu_; }

  // On a GPU these three are only queued on the stream.
  /// Sets every byte from the first element to the last.
  void fill(uint8_t byte);
  void fill_with_guards(uint8_t byte);
  /// `other` has the same operand and placement.
  void queue_copy_from(const GuardedBuffer& other);

  void write(const Array& elements);
  /// Valid until the next read.
  const Array& read();
  /// Without a copy where that will do. Valid until the next read or call.
  ArrayView view();
  /// For a tensor without gaps that is too large to read whole.
  Array read(Part part) const;

  struct Stray {
    /// In elements from the tensor's first.
    int64_t position;
    uint64_t bits;
  };
  /// The first place in the guards or between the elements that no longer holds `poison`.
  std::optional<Stray> find_stray(uint8_t poison) const;

 private:
  Bytes image() const;
  /// `first` is an element's first byte.
  std::optional<Stray> find_stray(const Bytes& bytes, size_t first, uint8_t poison) const;
  /// The tensor as it lies in a copy of the memory.
  Tensor within(Bytes& copy) const;
  void set_bytes(size_t first, size_t count, uint8_t byte);
  std::byte* base() const { return static_cast<std::byte*>(memory_.get()); }

  Backend backend_;
  void* stream_;
  Tensor tensor_;
  bool is_judged_on_gpu_ = false;
  size_t payload_first_ = 0;
  size_t payload_bytes_ = 0;
  size_t total_bytes_ = 0;
  std::shared_ptr<void> memory_;
  Array staged_;
};

/// An element of `dtype` whose bytes are all `byte`.
uint64_t repeated(uint8_t byte, DType dtype);

}  // namespace rngcheck::contracts
