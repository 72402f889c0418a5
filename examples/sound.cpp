// A uniform generator that keeps every contract:
//   rngcheck audit examples/sound.cpp --expect uniform
#include <cstdint>

#include "philox.h"

// The offset counts blocks of four words.
extern "C" uint64_t rngcheck_reserve(int64_t n) { return (n + 3) / 4; }

extern "C" int rngcheck_fill_f32(float* out, int64_t n, uint64_t seed, uint64_t offset, void*) {
  for (int64_t first = 0; first < n; first += 4) {
    const Block block = philox(seed, 0, offset + first / 4);
    for (int lane = 0; lane < 4 && first + lane < n; ++lane)
      out[first + lane] = unit(block.word[lane]);
  }
  return 0;
}
