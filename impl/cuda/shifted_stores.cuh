#pragma once

#include <cstring>

#include "impl/cuda/elements.cuh"

namespace rngcheck::cuda {

inline constexpr int kWarp = 32;

/// Writes a warp's consecutive packs from an address that is not a multiple of 16, in stores that
/// are aligned: a lane joins the end of the pack before its own to the start of its own.
template <class Element>
class ShiftedStores {
 public:
  /// `start` is where the warp's first pack goes.
  __device__ explicit ShiftedStores(Element* start)
      : lane_(threadIdx.x % kWarp),
        head_(kCount - reinterpret_cast<uintptr_t>(start) / sizeof(Element) % kCount),
        next_(reinterpret_cast<Pack<Element>*>(start + head_ - kCount) + lane_) {}

  /// All lanes call it, with the warp's next packs.
  __device__ void put(const Pack<Element>& values, bool is_first) {
    const Words joined = join(bit_cast<Words>(values));
    if (is_first && lane_ == 0) {
#pragma unroll
      for (int i = 0; i < kCount - 1; ++i) {
        if (i < head_) next_->at[kCount - head_ + i] = values.at[i];
      }
    } else {
      __stwb(reinterpret_cast<uint4*>(next_), bit_cast<uint4>(joined));
    }
    next_ += kWarp;
  }

  /// Writes the end of the last pack.
  __device__ void finish() const {
    if (lane_ != 0) return;
    const auto last = bit_cast<Pack<Element>>(received_);
#pragma unroll
    for (int i = 1; i < kCount; ++i) {
      if (i >= head_) next_->at[i - head_] = last.at[i];
    }
  }

 private:
  static constexpr int kCount = Pack<Element>::kSize;
  using Words = Pack<uint32_t>;

  template <class To, class From>
  __device__ static To bit_cast(const From& from) {
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
  }

  /// Registers cannot be indexed, so each count of whole words has code of its own.
  __device__ Words join(const Words& own) {
    const int skipped = head_ * sizeof(Element) / 4;
    if (sizeof(Element) == 8 || skipped == 2) return join_from<2>(own);
    if (skipped == 3) return join_from<3>(own);
    return sizeof(Element) == 4 || skipped == 1 ? join_from<1>(own) : join_from<0>(own);
  }

  template <int kSkipped>
  __device__ Words join_from(const Words& own) {
    uint32_t both[8];
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      both[4 + i] = own.at[i];
      if (i < kSkipped) continue;
      // What lane 0 receives from the last lane belongs to its next store.
      const uint32_t word = __shfl_sync(~0U, own.at[i], lane_ + kWarp - 1);
      both[i] = lane_ == 0 ? received_.at[i] : word;
      received_.at[i] = word;
    }
    const unsigned shift = head_ * sizeof(Element) % 4 * 8;
    Words joined;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const uint32_t low = both[kSkipped + i];
      joined.at[i] =
          sizeof(Element) >= 4 ? low : __funnelshift_r(low, both[kSkipped + i + 1], shift);
    }
    return joined;
  }

  int lane_;
  /// A pack's elements that lie before the next multiple of 16 bytes.
  int head_;
  Pack<Element>* next_;
  Words received_{};
};

}  // namespace rngcheck::cuda
