#include <cstddef>
#include <cstdint>
#include <cub/device/device_radix_sort.cuh>

#include "impl/base/key_sort_spec.hpp"
#include "impl/cuda/grid_loop.cuh"
#include "impl/cuda/philox.cuh"
#include "impl/cuda/status.hpp"
#include "impl/shared/integer_list.hpp"

namespace rngcheck::cuda {
namespace {

constexpr int kThreads = 256;

/// It is allocated and freed in the stream's order, so a call neither waits nor spoils a capture.
template <class Element>
class Scratch {
 public:
  Scratch(size_t count, cudaStream_t stream) : stream_(stream) {
    check(cudaMallocAsync(&data_, count * sizeof(Element), stream), "allocating room to sort");
  }
  ~Scratch() { cudaFreeAsync(data_, stream_); }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  Element* data() const { return data_; }

 private:
  Element* data_ = nullptr;
  cudaStream_t stream_;
};

__global__ void count_up(int32_t* indices, int64_t n) {
  for (int64_t i = thread_in_grid(); i < n; i += threads_in_grid()) indices[i] = i;
}

/// The thread at the start of each run of equal keys shuffles that run, and writes it out.
__global__ void shuffle_ties(const uint64_t* keys, uint64_t mask, int32_t* indices, uint64_t seed,
                             uint64_t first_block, detail::IntegerList out, int64_t stride) {
  for (int64_t first = thread_in_grid(); first < out.size; first += threads_in_grid()) {
    const auto ties = [&](int64_t other) { return ((keys[other] ^ keys[first]) & mask) == 0; };
    if (first > 0 && ties(first - 1)) continue;
    int length = 1;
    while (first + length < out.size && ties(first + length)) ++length;
    int32_t* const run = indices + first;
    for (int step = 0; length > 1; ++step, --length) {
      const uint4 block = philox_block(seed, first, first_block + step / 4);
      const uint32_t words[] = {block.x, block.y, block.z, block.w};
      int32_t& picked = run[words[step % 4] % length];
      out.set((first + length - 1) * stride, picked);
      picked = run[length - 1];
    }
    out.set(first * stride, run[0]);
  }
}

}  // namespace

void sort_indices(const detail::KeySort& sort, const Tensor& out, const Execution& execution) {
  const DeviceScope scope(out.device.index);
  const cudaStream_t stream = as_stream(execution.stream);
  const int64_t n = out.size();
  const unsigned blocks = grid_for(ceil_div(n, kThreads), execution);
  const Scratch<uint64_t> key_room(2 * n, stream);
  const Scratch<int32_t> index_room(2 * n, stream);
  cub::DoubleBuffer keys(key_room.data(), key_room.data() + n);
  cub::DoubleBuffer indices(index_room.data(), index_room.data() + n);
  sort.draw_keys(Tensor::flat(keys.Current(), DType::i64, n, out.device));
  count_up<<<blocks, kThreads, 0, stream>>>(indices.Current(), n);

  size_t bytes = 0;
  const auto sort_in = [&](void* room) {
    check(cub::DeviceRadixSort::SortPairs(room, bytes, keys, indices, static_cast<int>(n), 0,
                                          sort.bits, stream),
          "sorting keys");
  };
  sort_in(nullptr);
  const Scratch<std::byte> room(bytes, stream);
  sort_in(room.data());
  shuffle_ties<<<blocks, kThreads, 0, stream>>>(keys.Current(), (uint64_t{1} << sort.bits) - 1,
                                                indices.Current(), sort.seed, sort.offset / 4,
                                                detail::IntegerList(out), out.strides[0]);
  check(cudaGetLastError(), "launching the kernels of a sort by keys");
}

}  // namespace rngcheck::cuda
