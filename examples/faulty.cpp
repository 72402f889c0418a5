// Repeatable and perfectly uniform, yet each call shares numbers with the next:
//   rngcheck audit examples/faulty.cpp --expect uniform
#include <cstdint>

#include "philox.h"

// The fault: each group of eight draws two blocks, but this was written when it drew one.
extern "C" uint64_t rngcheck_reserve(int64_t) { return 4; }

extern "C" int rngcheck_fill_f32(float* out, int64_t n, uint64_t seed, uint64_t offset, void*) {
  for (int64_t i = 0; i < n; ++i) {
    const uint64_t word = offset + i % 8;
    out[i] = unit(philox(seed, i / 8, word / 4).word[word % 4]);
  }
  return 0;
}
