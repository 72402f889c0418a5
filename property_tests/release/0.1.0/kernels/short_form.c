/* The short form. It is sound, unless compiled with -DRESERVES_HALF. */
#include "stream.h"

uint64_t rngcheck_reserve(int64_t n) {
#ifdef RESERVES_HALF
  n = (n + 1) / 2;
#endif
  return whole_blocks(n);
}

int rngcheck_fill_f32(float* out, int64_t n, uint64_t seed, uint64_t offset, void* stream) {
  for (int64_t i = 0; i < n; ++i) out[i] = unit(stream_word(seed, 0, offset + i));
  return stream != 0;
}
