// How a call's chunks are shared among threads.
#pragma once

#include <algorithm>
#include <cstdint>

#include "impl/base/float_environment.hpp"
#include "impl/cpu/chunks.hpp"
#include "impl/cpu/parallel_chunks.hpp"

namespace rngcheck::cpu {

/// A thread with less than this to do costs more than it saves.
inline constexpr int64_t kShareSize = 32 * kChunkSize;
/// Keeps a careless count of workers from exhausting the system's threads.
inline constexpr int kMostThreads = 1024;

/// Consecutive items of a call, which one thread works through.
struct Share {
  int64_t begin;
  int64_t end;

  template <class Visit>
  void for_each_chunk(Visit visit) const {
    for (int64_t first = begin; first < end; first += kChunkSize) {
      visit(Chunk{first, std::min(kChunkSize, end - first)});
    }
  }
};

/// Calls `work` on shares of [0, n), where each item is as much work as `cost` elements.
template <class Work>
void share_out(int64_t n, int64_t cost, int workers, Work work) {
  const int64_t each = std::max<int64_t>(kShareSize / cost, 1);
  if (workers == 1 || n < 2 * each) return work(Share{0, n});
  for_each_chunk(n, each, std::min(workers, kMostThreads), [&](int64_t begin, int64_t end) {
    const detail::DefaultFloatEnvironment environment;
    work(Share{begin, end});
  });
}

template <class Work>
void share_out(int64_t n, int workers, Work work) {
  share_out(n, 1, workers, work);
}

}  // namespace rngcheck::cpu
