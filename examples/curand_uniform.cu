// torch.rand on cuRAND's device API, with the same bits and the same use of the offset:
//   rngcheck audit examples/curand_uniform.cu --like torch-cuda:uniform --expect uniform
// With `-- -DSWAP_LANES` it is just as random, and fails `agreement` alone.
#include <curand_kernel.h>

#include <algorithm>
#include <cstdint>

constexpr int kThreadsPerBlock = 256;

// The offset counts words within each thread's subsequence.
__global__ void uniform(float* out, int64_t n, uint64_t seed, uint64_t offset) {
  const int64_t thread = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  const int64_t threads = gridDim.x * int64_t{blockDim.x};
  curandStatePhilox4_32_10_t state;
  curand_init(seed, thread, offset, &state);
  for (int64_t first = thread; first < n; first += 4 * threads) {
    const float4 drawn = curand_uniform4(&state);
#ifdef SWAP_LANES
    const float lanes[] = {drawn.x, drawn.z, drawn.y, drawn.w};
#else
    const float lanes[] = {drawn.x, drawn.y, drawn.z, drawn.w};
#endif
    // cuRAND gives (0, 1].
    for (int lane = 0; lane < 4 && first + lane * threads < n; ++lane)
      out[first + lane * threads] = lanes[lane] == 1 ? 0 : lanes[lane];
  }
}

// A thread for each element, up to as many as the GPU runs at once.
static int64_t blocks_for(int64_t n) {
  int device = 0, sm_count = 1, threads_per_sm = kThreadsPerBlock;
  cudaGetDevice(&device);
  cudaDeviceGetAttribute(&sm_count, cudaDevAttrMultiProcessorCount, device);
  cudaDeviceGetAttribute(&threads_per_sm, cudaDevAttrMaxThreadsPerMultiProcessor, device);
  return std::clamp<int64_t>((n + kThreadsPerBlock - 1) / kThreadsPerBlock, 1,
                             sm_count * (threads_per_sm / kThreadsPerBlock));
}

extern "C" uint64_t rngcheck_reserve(int64_t n) {
  const int64_t per_trip = 4 * blocks_for(n) * kThreadsPerBlock;
  return 4 * ((n + per_trip - 1) / per_trip);
}

extern "C" int rngcheck_fill_f32(float* out, int64_t n, uint64_t seed, uint64_t offset,
                                 void* stream) {
  uniform<<<blocks_for(n), kThreadsPerBlock, 0, static_cast<cudaStream_t>(stream)>>>(out, n, seed,
                                                                                     offset);
  return cudaGetLastError();
}
