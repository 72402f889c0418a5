/* Philox4x32-10 for the examples, on the host and on the device. */
#ifndef EXAMPLES_PHILOX_H
#define EXAMPLES_PHILOX_H

#include <stdint.h>

#ifdef __CUDACC__
#define EXAMPLE_FUNCTION __host__ __device__ inline
#else
#define EXAMPLE_FUNCTION static inline
#endif

typedef struct {
  uint32_t word[4];
} Block;

/* Block number `index` of a subsequence, as cuRAND numbers them. */
EXAMPLE_FUNCTION Block philox(uint64_t seed, uint64_t subsequence, uint64_t index) {
  uint32_t a = (uint32_t)index, b = (uint32_t)(index >> 32);
  uint32_t c = (uint32_t)subsequence, d = (uint32_t)(subsequence >> 32);
  for (uint32_t round = 0; round < 10; ++round) {
    const uint64_t p = 0xD2511F53ULL * a, q = 0xCD9E8D57ULL * c;
    a = (uint32_t)(q >> 32) ^ b ^ ((uint32_t)seed + round * 0x9E3779B9U);
    b = (uint32_t)q;
    c = (uint32_t)(p >> 32) ^ d ^ ((uint32_t)(seed >> 32) + round * 0xBB67AE85U);
    d = (uint32_t)p;
  }
  const Block block = {{a, b, c, d}};
  return block;
}

/* [0, 1) */
EXAMPLE_FUNCTION float unit(uint32_t word) { return (float)(word >> 8) * 0x1p-24F; }

#endif
