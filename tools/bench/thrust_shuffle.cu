#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/random.h>
#include <thrust/shuffle.h>

#include <cstddef>
#include <cstdint>

#include "impl/cuda/status.hpp"
#include "rngcheck/text.hpp"
#include "tools/bench/thrust_shuffle.hpp"

namespace rngcheck::bench {
namespace {

struct Room {
  using value_type = char;

  char* next;
  int64_t left;

  char* allocate(std::ptrdiff_t bytes) {
    const int64_t taken = (bytes + 255) / 256 * 256;
    if (taken > left) throw Error(cat("Thrust wants ", bytes, " bytes, but has room for ", left));
    left -= taken;
    return (next += taken) - taken;
  }
  void deallocate(char* /*memory*/, size_t /*bytes*/) {}
};

template <class Index>
void shuffle(const Tensor& out, Room room, void* stream) {
  const thrust::counting_iterator<Index> first(0);
  thrust::shuffle_copy(thrust::cuda::par_nosync(room).on(cuda::as_stream(stream)), first,
                       first + out.size(), static_cast<Index*>(out.data),
                       thrust::default_random_engine(1));
}

}  // namespace

void thrust_shuffle(const Tensor& out, const Tensor& room, void* stream) {
  (out.dtype == DType::i32
       ? shuffle<int32_t>
       : shuffle<int64_t>)(out, {static_cast<char*>(room.data), room.size()}, stream);
}

}  // namespace rngcheck::bench
