/* The words of Philox4x32-10, in the order of the `portable` profile. */
#ifndef KERNELS_STREAM_H
#define KERNELS_STREAM_H

#include <stdint.h>

static inline uint32_t stream_word(uint64_t seed, uint64_t subsequence, uint64_t index) {
  uint32_t w[4] = {(uint32_t)(index >> 2), (uint32_t)(index >> 34), (uint32_t)subsequence,
                   (uint32_t)(subsequence >> 32)};
  for (uint32_t round = 0; round < 10; ++round) {
    const uint64_t p = 0xD2511F53ULL * w[0];
    const uint64_t q = 0xCD9E8D57ULL * w[2];
    w[0] = (uint32_t)(q >> 32) ^ w[1] ^ ((uint32_t)seed + round * 0x9E3779B9U);
    w[1] = (uint32_t)q;
    w[2] = (uint32_t)(p >> 32) ^ w[3] ^ ((uint32_t)(seed >> 32) + round * 0xBB67AE85U);
    w[3] = (uint32_t)p;
  }
  return w[index % 4];
}

static inline uint64_t whole_blocks(int64_t words) { return (uint64_t)(words + 3) / 4 * 4; }

/* [0, 1) */
static inline float unit(uint32_t word) { return (float)(word >> 8) * 0x1p-24F; }

#endif
