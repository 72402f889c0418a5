// The harness's own memory on GPU 0: a pool that is small, and leaves most of what is free alone.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "contracts/model/not_covered.hpp"

namespace rngcheck::contracts::device {

/// Whether the kernels of this folder can run: there is a GPU, this build has code for it, and it
/// has room. Nothing else here may be called otherwise.
bool is_usable();
/// The bytes that the pool may hold.
size_t room();
/// Gives all of it back, once nothing holds a part. The next use measures the room anew.
void release();

/// Null if there is no room. It is ready, and is given back, in the order of `stream`.
std::shared_ptr<void> try_allocate(size_t bytes, void* stream);

/// The host has to do the work instead.
class OutOfRoom : public TooLittleMemory {};

/// Each thread's work here goes to a stream of its own. This waits for it.
void wait();
/// On that stream. Throws OutOfRoom.
std::shared_ptr<void> allocate(size_t bytes);
/// Between any two of host and device memory, on that stream. It waits.
void copy(void* to, const void* from, size_t bytes);

template <class Element>
class Buffer {
 public:
  Buffer() = default;
  /// Its elements are not set.
  explicit Buffer(int64_t size) : memory_(allocate(size * sizeof(Element))), size_(size) {}
  explicit Buffer(std::span<const Element> elements) : Buffer(std::ssize(elements)) {
    device::copy(data(), elements.data(), elements.size_bytes());
  }

  Element* data() const { return static_cast<Element*>(memory_.get()); }
  int64_t size() const { return size_; }

  template <class Vector = std::vector<Element>>
  Vector fetch() const {
    Vector elements(size_);
    device::copy(elements.data(), data(), size_ * sizeof(Element));
    return elements;
  }

 private:
  std::shared_ptr<void> memory_;
  int64_t size_ = 0;
};

}  // namespace rngcheck::contracts::device
