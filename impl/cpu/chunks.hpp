// The CPU back end works a chunk at a time, so that each step finds its input in the L1 cache.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "impl/cpu/portable_simd.hpp"
#include "impl/shared/strides.hpp"

namespace rngcheck::cpu {

/// Philox makes 96 words a step on AVX2 and 192 on AVX-512, and wastes none on such a chunk.
inline constexpr int64_t kChunkSize = 9 * kCountMultiple;

/// Consecutive elements in row-major order.
struct Chunk {
  int64_t first;
  int64_t count;

  /// What the SIMD steps may touch.
  int64_t padded() const { return (count + kCountMultiple - 1) / kCountMultiple * kCountMultiple; }
};

/// Shows the chunks of a tensor as dense arrays: its own memory where that will do, else a copy.
class ChunkView {
 public:
  explicit ChunkView(const Tensor& tensor)
      : data_(static_cast<std::byte*>(tensor.data)),
        bytes_(size_of(tensor.dtype)),
        strides_(tensor) {}

  const void* read(Chunk chunk) {
    if (is_direct(chunk)) return address(chunk.first);
    copy_runs<true>(chunk);
    std::memset(copy_ + chunk.count * bytes_, 0, (chunk.padded() - chunk.count) * bytes_);
    return copy_;
  }

  /// Has `produce` write the chunk to the array that it is given.
  template <class Produce>
  void write(Chunk chunk, Produce produce) {
    if (is_direct(chunk)) return produce(static_cast<void*>(address(chunk.first)));
    produce(static_cast<void*>(copy_));
    copy_runs<false>(chunk);
  }

 private:
  std::byte* address(int64_t index) const { return data_ + strides_.position(index) * bytes_; }
  bool is_direct(Chunk chunk) const { return strides_.is_dense() && chunk.padded() == chunk.count; }

  /// Goes along the innermost axis, so that only the start of a run needs divisions.
  template <bool kGather>
  void copy_runs(Chunk chunk) {
    for (int64_t done = 0; done < chunk.count;) {
      const int64_t index = chunk.first + done;
      const int64_t row = strides_.extent[0];
      const int64_t run = std::min(chunk.count - done, row - index % row);
      if constexpr (kGather) {
        copy_elements(copy_ + done * bytes_, 1, address(index), strides_.step[0], run);
      } else {
        copy_elements(address(index), strides_.step[0], copy_ + done * bytes_, 1, run);
      }
      done += run;
    }
  }

  void copy_elements(std::byte* to, int64_t to_step, const std::byte* from, int64_t from_step,
                     int64_t count) const {
    const auto copy_each = [&](auto element) {
      constexpr int64_t kBytes = sizeof(element);
      for (int64_t i = 0; i < count; ++i) {
        std::memcpy(to + i * to_step * kBytes, from + i * from_step * kBytes, kBytes);
      }
    };
    if (to_step == from_step) {
      std::memcpy(to, from, count * bytes_);
    } else if (bytes_ <= 2) {
      bytes_ == 1 ? copy_each(uint8_t{}) : copy_each(uint16_t{});
    } else {
      bytes_ == 4 ? copy_each(uint32_t{}) : copy_each(uint64_t{});
    }
  }

  std::byte* data_;
  int64_t bytes_;
  detail::Strides strides_;
  alignas(64) std::byte copy_[kChunkSize * sizeof(uint64_t)];
};

/// A ChunkView that shows f16 and bf16 as f32, and any other dtype as it is.
class WorkingView {
 public:
  explicit WorkingView(const Tensor& tensor)
      : view_(tensor), dtype_(tensor.dtype), is_half_(size_of(dtype_) == 2) {}

  DType dtype() const { return is_half_ ? DType::f32 : dtype_; }

  const void* read(Chunk chunk) {
    const void* const elements = view_.read(chunk);
    if (!is_half_) return elements;
    widen(dtype_, static_cast<const uint16_t*>(elements), chunk.count, floats_);
    return floats_;
  }

  template <class Produce>
  void write(Chunk chunk, Rounding rounding, Produce produce) {
    if (!is_half_) return view_.write(chunk, produce);
    produce(floats_);
    view_.write(chunk, [&](void* halves) {
      narrow(dtype_, rounding, floats_, chunk.count, static_cast<uint16_t*>(halves));
    });
  }

  /// Calls `visit` with the chunk as an array of float or of double.
  template <class Visit>
  void visit_reals(Chunk chunk, Visit visit) {
    if (dtype_ == DType::f64) return visit(static_cast<const double*>(read(chunk)));
    visit(static_cast<const float*>(read(chunk)));
  }

 private:
  ChunkView view_;
  DType dtype_;
  bool is_half_;
  alignas(64) float floats_[kChunkSize];
};

}  // namespace rngcheck::cpu
