#pragma once

#include <algorithm>
#include <cstdint>

namespace rngcheck::cpu {

/// GCC's OpenMP waits for ever there, for threads that only the parent has.
bool is_forked_child();

/// Calls `work(begin, end)` on the pieces of [0, n), `chunk` long but for the last, on at most
/// `workers` threads; 0 leaves the number to OpenMP. `work` must not throw. A forked child uses
/// one.
template <class Work>
void for_each_chunk(int64_t n, int64_t chunk, int workers, const Work& work) {
  if (is_forked_child()) {
    for (int64_t begin = 0; begin < n; begin += chunk) work(begin, std::min(n, begin + chunk));
    return;
  }
  const int64_t chunks = (n + chunk - 1) / chunk;
  const auto share = [&] {
#pragma omp for schedule(static)
    for (int64_t index = 0; index < chunks; ++index) {
      work(index * chunk, std::min(n, (index + 1) * chunk));
    }
  };
  if (workers == 0 && chunks > 1) {
#pragma omp parallel
    share();
  } else {
    const int threads = std::max<int64_t>(std::min<int64_t>(workers, chunks), 1);
#pragma omp parallel num_threads(threads)
    share();
  }
}

}  // namespace rngcheck::cpu
