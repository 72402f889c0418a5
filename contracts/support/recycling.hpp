// Large blocks of host memory that are used again. Fresh ones cost more to map and to clear than
// most statistics cost to work out.
#pragma once

#include <cstddef>
#include <new>
#include <vector>

namespace rngcheck::contracts {

/// Whole pages, with one that faults on either side. Null if there is no room.
void* map_fenced(size_t bytes);
void unmap_fenced(void* memory, size_t bytes);

/// The same, but it may hold anything, and the fence in front may be further off.
void* take_block(size_t bytes);
void return_block(void* memory, size_t bytes);
/// Unmaps the blocks that nothing holds.
void release_blocks();

template <class Element>
struct Recycling {
  using value_type = Element;
  static constexpr size_t kLeastBlock = size_t{1} << 17;

  Recycling() = default;
  template <class Other>
  explicit Recycling(const Recycling<Other>& /*other*/) {}

  Element* allocate(size_t count) {
    const size_t bytes = count * sizeof(Element);
    void* const memory = bytes < kLeastBlock ? ::operator new(bytes) : take_block(bytes);
    if (memory == nullptr) throw std::bad_alloc();
    return static_cast<Element*>(memory);
  }
  void deallocate(Element* memory, size_t count) {
    const size_t bytes = count * sizeof(Element);
    bytes < kLeastBlock ? ::operator delete(memory) : return_block(memory, bytes);
  }
  void construct(Element* place) { ::new (place) Element; }

  bool operator==(const Recycling&) const = default;
};

/// A vector in such blocks. Elements that are given no value stay unset.
template <class Element>
using Scratch = std::vector<Element, Recycling<Element>>;

}  // namespace rngcheck::contracts
