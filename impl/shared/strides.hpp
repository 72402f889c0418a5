// Strided addressing for the tuned back ends, CPU and CUDA. The reference has its own.
#pragma once

#include <cstdint>

#include "rngcheck/tensor.hpp"

#ifdef __CUDACC__
#define RNGCHECK_HOST_DEVICE __host__ __device__ __forceinline__
#else
#define RNGCHECK_HOST_DEVICE inline __attribute__((always_inline))
#endif

namespace rngcheck::detail {

/// A tensor's axes, innermost first, with neighbours merged where one continues the other.
struct Strides {
  int rank = 1;
  int64_t extent[kMaxRank] = {1};
  int64_t step[kMaxRank] = {1};

  Strides() = default;
  explicit Strides(const Tensor& tensor) {
    for (int axis = tensor.rank - 1; axis >= 0; --axis) {
      if (tensor.shape[axis] == 1) continue;
      const int last = rank - 1;
      if (extent[last] == 1) {
        extent[last] = tensor.shape[axis];
        step[last] = tensor.strides[axis];
      } else if (tensor.strides[axis] == extent[last] * step[last]) {
        extent[last] *= tensor.shape[axis];
      } else {
        extent[rank] = tensor.shape[axis];
        step[rank++] = tensor.strides[axis];
      }
    }
  }

  RNGCHECK_HOST_DEVICE bool is_dense() const { return rank == 1 && step[0] == 1; }

  /// The distance in elements from the data pointer to the element at a row-major index.
  RNGCHECK_HOST_DEVICE int64_t position(int64_t index) const {
    int64_t distance = 0;
    for (int axis = 0; axis < rank - 1; ++axis) {
      const int64_t outer = index / extent[axis];
      distance += (index - outer * extent[axis]) * step[axis];
      index = outer;
    }
    return distance + index * step[rank - 1];
  }
};

}  // namespace rngcheck::detail
