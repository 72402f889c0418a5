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
  const auto owner = usable_pool();
  const auto blocks =
      static_cast<unsigned>(std::min<int64_t>((count + kBlock - 1) / kBlock, 4 * owner->sm_count));
  kernel<<<blocks, kBlock, shared, owner->own_stream()>>>(arguments...);
  cuda::check(cudaGetLastError(), "launching a kernel of the statistics");
}

__device__ inline int64_t first_index() { return int64_t{blockIdx.x} * kBlock + threadIdx.x; }
__device__ inline int64_t index_step() { return int64_t{gridDim.x} * kBlock; }

/// Calls `visit(i, bits)` for this thread's share of the elements. One load at a time would leave
/// the memory idle.
template <class Reader, class Visit>
__device__ void visit_share(const Reader& elements, int64_t size, Visit visit) {
  constexpr int kAhead = 4;
  const int64_t step = index_step();
  int64_t i = first_index();
  for (; i + (kAhead - 1) * step < size; i += kAhead * step) {
    typename Reader::Bits bits[kAhead];
#pragma unroll
    for (int k = 0; k < kAhead; ++k) bits[k] = elements.bits(i + k * step);
#pragma unroll
    for (int k = 0; k < kAhead; ++k) visit(i + k * step, bits[k]);
  }
  for (; i < size; i += step) visit(i, elements.bits(i));
}

template <class Element>
Buffer<Element> filled(int64_t size, int byte) {
  Buffer<Element> buffer(size);
  const cuda::DeviceScope scope(0);
  cuda::fill_bytes(buffer.data(), byte, size * sizeof(Element), usable_pool()->own_stream());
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
  template <class Part>
  __device__ Part operator()(Part one, Part other) const {
    return max(one, other);
  }
  __device__ static void into(Word* total, Word part) { atomicMax(total, part); }
};

/// Each thread of the block calls it once, with its own parts of the totals.
template <class Combine, class Part, int kCount>
__device__ void combine_into(Word* totals, const Part (&own)[kCount]) {
  using Reduce = cub::BlockReduce<Part, kBlock>;
  __shared__ typename Reduce::TempStorage storage[kCount];
#pragma unroll
  for (int k = 0; k < kCount; ++k) {
    const Part part = Reduce(storage[k]).Reduce(own[k], Combine{});
    if (threadIdx.x == 0 && part != 0) Combine::into(totals + k, part);
  }
}

template <class Combine, int kCount, class Body>
__global__ void __launch_bounds__(kBlock) reduce_kernel(int64_t count, Body body, Word* totals) {
  Word own[kCount] = {};
  for (int64_t i = first_index(); i < count; i += index_step()) body(i, own);
  combine_into<Combine>(totals, own);
}

/// `body(i, own)` takes element i into a thread's `kCount` words. This queues the work that
/// combines those into `totals`.
template <class Combine, int kCount, class Body>
void reduce_into(Word* totals, int64_t count, Body body) {
  launch(reduce_kernel<Combine, kCount, Body>, count, 0, count, body, totals);
}

/// The same from 0, and it waits.
template <class Combine, int kCount, class Body>
std::array<uint64_t, kCount> reduce(int64_t count, Body body) {
  const Buffer<Word> totals = filled<Word>(kCount, 0);
  reduce_into<Combine, kCount>(totals.data(), count, body);
  std::array<uint64_t, kCount> result{};
  device::copy(result.data(), totals.data(), sizeof(result));
  return result;
}

}  // namespace rngcheck::contracts::device
