// What the kernels of the three cuRAND profiles share.
#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "impl/base/curand_backends.hpp"
#include "impl/cuda/curand_transforms.cuh"
#include "impl/cuda/grid_loop.cuh"
#include "impl/cuda/status.hpp"
#include "impl/shared/strides.hpp"

namespace rngcheck::cuda {

/// A tensor with one element for each word.
template <class ElementType, bool kDense>
struct CurandOutput {
  using Element = ElementType;

  Element* data;
  int64_t size;
  detail::Strides strides;

  __device__ static Element from_word(uint32_t word) {
    if constexpr (std::is_same_v<Element, float>) {
      return curand_unit(word);
    } else if constexpr (std::is_same_v<Element, double>) {
      return fma(__uint2double_rn(word), 0x1p-32, 0x1p-32);
    } else {
      return word;
    }
  }

  __device__ bool has(int64_t index) const {
    return static_cast<uint64_t>(index) < static_cast<uint64_t>(size);
  }
  __device__ void put(int64_t index, uint32_t word) const {
    data[kDense ? index : strides.position(index)] = from_word(word);
  }
};

/// Calls `launch` with `out` as a CurandOutput, on its device.
template <class Element, class Launch>
void launch_as(const Tensor& out, const Launch& launch) {
  const DeviceScope scope(out.device.index);
  auto* const data = static_cast<Element*>(out.data);
  if (out.is_dense()) {
    launch(CurandOutput<Element, true>{data, out.size(), {}});
  } else {
    launch(CurandOutput<Element, false>{data, out.size(), detail::Strides(out)});
  }
  check(cudaGetLastError(), "launching a cuRAND profile's kernel");
}

template <class Launch>
void launch_as_u32_or_f32(const Tensor& out, const Launch& launch) {
  if (out.dtype == DType::u32) return launch_as<uint32_t>(out, launch);
  launch_as<float>(out, launch);
}

}  // namespace rngcheck::cuda
