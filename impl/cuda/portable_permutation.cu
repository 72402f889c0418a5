#include <algorithm>
#include <cstdint>

#include "impl/cuda/portable_kernel.cuh"
#include "impl/shared/integer_list.hpp"
#include "impl/shared/portable_shuffle.hpp"

namespace rngcheck::cuda {
namespace {

using portable::kThreads;
using rngcheck::portable::Shard;

/// Enough to hide the five Philox blocks that a thread block's keys take.
constexpr int kMostPerThread = 16;

struct Output {
  detail::IntegerList indices;
  int64_t stride;

  __device__ void set(int64_t at, int64_t index) const { indices.set(at * stride, index); }
};

__device__ uint4 shuffle_block(const Position& start, uint64_t number) {
  const uint4 own = philox_block(start.seed, start.subsequence, start.offset / kWordsPerBlock);
  const Position stream = detail::shuffle_stream(own.x, own.y, own.z, own.w);
  return philox_block(stream.seed, stream.subsequence, number);
}

/// Each thread follows its place back through the swaps, to the index that ends up there.
__global__ void __launch_bounds__(kThreads) undo_swaps(Output out, Shard shard, Origin origin) {
  __shared__ int partners[detail::kMostSwapped];
  Position start;
  if (!portable::find_start(origin, start)) return;
  const auto n = static_cast<int>(shard.n);
  for (int i = threadIdx.x; i < n; i += kThreads) {
    const uint4 words = shuffle_block(start, i / 2);
    partners[i] = i % 2 == 0 ? detail::swap_partner(i, n, words.x, words.y)
                             : detail::swap_partner(i, n, words.z, words.w);
  }
  __syncthreads();
  for (int64_t at = thread_in_grid(); at < out.indices.size; at += threads_in_grid()) {
    const auto last = static_cast<int>(shard.first + at);
    int place = partners[last];
    // A later swap leaves this place alone, and an earlier one moves only its own place forward.
    for (int i = last - 1; i >= 0; --i) place = partners[i] == place ? i : place;
    out.set(at, place);
  }
}

__global__ void __launch_bounds__(kThreads)
    run_network(Output out, detail::Feistel network, int64_t first, Origin origin) {
  constexpr int kKeyBlocks = detail::kFeistelRounds / kWordsPerBlock;
  __shared__ uint4 key_blocks[kKeyBlocks];
  Position start;
  if (!portable::find_start(origin, start)) return;
  if (threadIdx.x < kKeyBlocks) key_blocks[threadIdx.x] = shuffle_block(start, threadIdx.x);
  __syncthreads();
  uint32_t keys[detail::kFeistelRounds];
#pragma unroll
  for (int i = 0; i < detail::kFeistelRounds; ++i)
    keys[i] = reinterpret_cast<const uint32_t*>(key_blocks)[i];
#pragma unroll 1
  for (int64_t at = thread_in_grid(); at < out.indices.size; at += threads_in_grid())
    out.set(at, static_cast<int64_t>(network(first + at, keys)));
}

}  // namespace

void portable_permutation(const Tensor& out, Shard shard, const Origin& origin,
                          const Execution& execution) {
  // A thread takes several elements only once there are enough blocks to fill any GPU twice over.
  constexpr int64_t kPlenty = 2048;
  const int64_t steps = ceil_div(out.size(), kThreads);
  const int64_t per_thread = std::clamp<int64_t>(steps / kPlenty, 1, kMostPerThread);
  const unsigned blocks = grid_for(ceil_div(steps, per_thread), execution);
  const Output output{detail::IntegerList(out), out.strides[0]};
  const cudaStream_t stream = as_stream(execution.stream);
  const DeviceScope scope(out.device.index);
  if (shard.n <= detail::kMostSwapped) {
    undo_swaps<<<blocks, kThreads, 0, stream>>>(output, shard, origin);
  } else {
    run_network<<<blocks, kThreads, 0, stream>>>(output, detail::Feistel(shard.n), shard.first,
                                                 origin);
  }
  check(cudaGetLastError(), "launching the permutation kernel");
}

}  // namespace rngcheck::cuda
