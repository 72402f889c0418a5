#include "contracts/support/recycling.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <deque>
#include <mutex>

namespace rngcheck::contracts {
namespace {

/// Before it maps more, the shelf gives up what it holds beyond this.
constexpr size_t kMostIdle = size_t{192} << 20;
/// Larger blocks are too rare to keep.
constexpr size_t kLargestKept = size_t{128} << 20;

size_t page_size() { return static_cast<size_t>(sysconf(_SC_PAGESIZE)); }
size_t in_pages(size_t bytes) { return (bytes + page_size() - 1) / page_size() * page_size(); }

class Shelf {
 public:
  void* take(size_t bytes) {
    const std::scoped_lock lock(mutex_);
    // The latest is the likeliest to be in the cache.
    const auto found = std::ranges::find(idle_, bytes, &Block::bytes);
    if (found == idle_.end()) {
      trim(kMostIdle);
      return map_fenced(bytes);
    }
    void* const memory = found->memory;
    idle_.erase(found);
    idle_bytes_ -= bytes;
    return memory;
  }

  void put(void* memory, size_t bytes) {
    const std::scoped_lock lock(mutex_);
    idle_.push_front({memory, bytes});
    idle_bytes_ += bytes;
  }

  void clear() {
    const std::scoped_lock lock(mutex_);
    trim(0);
  }

 private:
  struct Block {
    void* memory;
    size_t bytes;
  };

  void trim(size_t most) {
    for (; idle_bytes_ > most; idle_.pop_back()) {
      unmap_fenced(idle_.back().memory, idle_.back().bytes);
      idle_bytes_ -= idle_.back().bytes;
    }
  }

  std::mutex mutex_;
  std::deque<Block> idle_;
  size_t idle_bytes_ = 0;
};

Shelf& shelf() {
  // Never destroyed, since other threads may still return blocks at exit.
  static auto* const only = new Shelf;
  return *only;
}

}  // namespace

void* map_fenced(size_t bytes) {
  const size_t usable = in_pages(bytes);
  const size_t mapped = usable + 2 * page_size();
  void* const mapping = mmap(nullptr, mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;
  void* const inner = static_cast<std::byte*>(mapping) + page_size();
  if (mprotect(inner, usable, PROT_READ | PROT_WRITE) != 0) {
    munmap(mapping, mapped);
    return nullptr;
  }
  madvise(inner, usable, MADV_HUGEPAGE);
  return inner;
}

void unmap_fenced(void* memory, size_t bytes) {
  munmap(static_cast<std::byte*>(memory) - page_size(), in_pages(bytes) + 2 * page_size());
}

void* take_block(size_t bytes) {
  if (bytes > kLargestKept) return map_fenced(bytes);
  const size_t whole = std::bit_ceil(in_pages(bytes));
  auto* const block = static_cast<std::byte*>(shelf().take(whole));
  return block != nullptr ? block + whole - in_pages(bytes) : nullptr;
}

void return_block(void* memory, size_t bytes) {
  if (bytes > kLargestKept) return unmap_fenced(memory, bytes);
  const size_t whole = std::bit_ceil(in_pages(bytes));
  shelf().put(static_cast<std::byte*>(memory) + in_pages(bytes) - whole, whole);
}

void release_blocks() { shelf().clear(); }

}  // namespace rngcheck::contracts
