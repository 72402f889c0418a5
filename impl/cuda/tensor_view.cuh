#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <tuple>

#include "impl/cuda/elements.cuh"
#include "impl/shared/strides.hpp"

namespace rngcheck::cuda {

/// The widest type of at most `kBytes` that one instruction moves.
template <int kBytes>
using Chunk = std::tuple_element_t<std::min<int>(std::countr_zero(unsigned{kBytes}), 4),
                                   std::tuple<uint8_t, uint16_t, uint32_t, uint2, uint4>>;

/// A run as plain integers. The compiler would move a Pack of 16-bit floats one at a time.
template <class Element, int kWidth, int kBytes = sizeof(Element) * kWidth>
using RunBits = Pack<Chunk<kBytes>, (kBytes + 15) / 16>;

/// A tensor as a kernel sees it.
template <class Element>
struct TensorView {
  Element* data = nullptr;
  detail::Strides strides;

  TensorView() = default;
  explicit TensorView(const Tensor& tensor)
      : data(static_cast<Element*>(tensor.data)), strides(tensor) {}

  /// Whether runs of `width` are aligned, if element 0 here is element `first` of the call.
  bool holds_runs(int width, int64_t first) const {
    const uintptr_t element_zero = reinterpret_cast<uintptr_t>(data) / sizeof(Element) - first;
    return strides.is_dense() && element_zero % width == 0;
  }

  __device__ Element& operator[](int64_t index) const { return data[strides.position(index)]; }

  // These two need `holds_runs`.
  template <int kWidth>
  __device__ RunBits<Element, kWidth> load(int64_t index) const {
    return *reinterpret_cast<const RunBits<Element, kWidth>*>(data + index);
  }
  template <int kWidth>
  __device__ void store(int64_t index, const Pack<Element, kWidth>& run) const {
    RunBits<Element, kWidth> bits;
    memcpy(&bits, &run, sizeof bits);
    auto& to = *reinterpret_cast<RunBits<Element, kWidth>*>(data + index);
    // The optimiser splits a plain assignment, to share its last store with the ragged path.
#pragma unroll
    for (int i = 0; i < bits.kSize; ++i) __stwb(&to.at[i], bits.at[i]);
  }
};

}  // namespace rngcheck::cuda
