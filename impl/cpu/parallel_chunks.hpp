#pragma once

#include <omp.h>

#include <algorithm>
#include <cstdint>

namespace rngcheck::cpu {

/// Calls `work(begin, end)` on the pieces of [0, n), `chunk` long but for the last, on at most
/// `workers` threads; 0 leaves the number to OpenMP. `work` must not throw.
template <class Work>
void for_each_chunk(int64_t n, int64_t chunk, int workers, const Work& work) {
  const int64_t chunks = (n + chunk - 1) / chunk;
  if (chunks == 0) return;
  const int64_t threads = std::min<int64_t>(chunks, workers > 0 ? workers : omp_get_max_threads());
#pragma omp parallel for schedule(static) num_threads(threads) if (threads > 1)
  for (int64_t index = 0; index < chunks; ++index) {
    work(index * chunk, std::min(n, (index + 1) * chunk));
  }
}

}  // namespace rngcheck::cpu
