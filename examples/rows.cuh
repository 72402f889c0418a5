// What the long-form examples share: a warp for each row, and a position that works in a graph.
#pragma once

#include <rngcheck/subject.h>
#include <cstdint>

constexpr int kWarp = 32;
constexpr int kRowsPerBlock = 4;
constexpr unsigned kAllLanes = 0xFFFFFFFF;

__device__ inline int lane() { return threadIdx.x; }
__device__ inline int64_t warp_row() { return int64_t{blockIdx.x} * kRowsPerBlock + threadIdx.y; }

template <class... Arguments>
int launch_on_rows(void (*kernel)(Arguments...), const rngcheck_call* call,
                   Arguments... arguments) {
  const int64_t blocks = (call->shape[0] + kRowsPerBlock - 1) / kRowsPerBlock;
  const auto stream = static_cast<cudaStream_t>(call->stream);
  kernel<<<blocks, dim3(kWarp, kRowsPerBlock), 0, stream>>>(arguments...);
  return cudaGetLastError();
}

// A graph freezes a kernel's arguments, so under capture the position comes through a pointer.
class PositionArgument {
 public:
  explicit PositionArgument(const rngcheck_call* call)
      : by_value_(call->position), on_device_(call->device_position) {}

  __device__ rngcheck_position read() const {
    return on_device_ != nullptr ? *on_device_ : by_value_;
  }

 private:
  rngcheck_position by_value_;
  const rngcheck_position* on_device_;
};
