// For .ci/toolchains: each C library must name the signal that ends a worker.
#include <signal.h>
#include <stdint.h>

uint64_t rngcheck_reserve(int64_t n) { return (uint64_t)n; }

int rngcheck_fill_f32(float* out, int64_t n, uint64_t seed, uint64_t offset, void* stream) {
  (void)out, (void)n, (void)seed, (void)offset, (void)stream;
  return raise(SIGSEGV);
}
