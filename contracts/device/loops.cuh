// Loops over elements, on the calling thread's own stream.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cub/block/block_reduce.cuh>

#include "contracts/device/memory.hpp"
#include "contracts/device/pool.hpp"
#include "impl/cuda/status.hpp"

namespace rngcheck::contracts::device {

/// What CUDA's atomics call uint64_t.
using Word = unsigned long long;

inline constexpr int kBlock = 512;

/// As many blocks as fill the GPU, or fewer if that gives each of `count` elements a thread.
template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), int64_t count, size_t shared, Arguments... arguments) {
  if (count <= 0) return;
  const cuda::DeviceScope scope(0);
  const auto owner = pool();
  if (!owner) throw OutOfRoom();
  const auto blocks =
      static_cast<unsigned>(std::min<int64_t>((count + kBlock - 1) / kBlock, 4 * owner->sm_count));
  kernel<<<blocks, kBlock, shared, cudaStreamPerThread>>>(arguments...);
  cuda::check(cudaGetLastError(), "launching a kernel of the statistics");
}

__device__ inline int64_t first_index() { return int64_t{blockIdx.x} * kBlock + threadIdx.x; }
__device__ inline int64_t index_step() { return int64_t{gridDim.x} * kBlock; }

template <class Element>
Buffer<Element> filled(int64_t size, int byte) {
  Buffer<Element> buffer(size);
  const cuda::DeviceScope scope(0);
  cuda::fill_bytes(buffer.data(), byte, size * sizeof(Element), cudaStreamPerThread);
  return buffer;
}

template <class Body>
__global__ void __launch_bounds__(kBlock) for_each_kernel(int64_t count, Body body) {
  for (int64_t i = first_index(); i < count; i += index_step()) body(i);
}

/// Queues `body(i)` for each i below `count`.
template <class Body>
void for_each(int64_t count, Body body) {
  launch(for_each_kernel<Body>, count, 0, count, body);
}

// Both start from 0.
struct Sum {
  __device__ Word operator()(Word one, Word other) const { return one + other; }
  __device__ static void into(Word* total, Word part) { atomicAdd(total, part); }
};
struct Greatest {
  __device__ Word operator()(Word one, Word other) const { return max(one, other); }
  __device__ static void into(Word* total, Word part) { atomicMax(total, part); }
};

template <class Combine, int kCount, class Body>
__global__ void __launch_bounds__(kBlock) reduce_kernel(int64_t count, Body body, Word* totals) {
  using Reduce = cub::BlockReduce<Word, kBlock>;
  __shared__ typename Reduce::TempStorage storage[kCount];
  Word own[kCount] = {};
  for (int64_t i = first_index(); i < count; i += index_step()) body(i, own);
#pragma unroll
  for (int k = 0; k < kCount; ++k) {
    const Word part = Reduce(storage[k]).Reduce(own[k], Combine{});
    if (threadIdx.x == 0 && part != 0) Combine::into(totals + k, part);
  }
}

/// `body(i, own)` takes element i into a thread's `kCount` words. This combines those, and waits.
template <class Combine, int kCount, class Body>
std::array<uint64_t, kCount> reduce(int64_t count, Body body) {
  const Buffer<Word> totals = filled<Word>(kCount, 0);
  launch(reduce_kernel<Combine, kCount, Body>, count, 0, count, body, totals.data());
  std::array<uint64_t, kCount> result{};
  device::copy(result.data(), totals.data(), sizeof(result));
  return result;
}

}  // namespace rngcheck::contracts::device
