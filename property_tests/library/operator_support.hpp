// What the tests of multiplex and sequence_erase share.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <vector>

#include "property_tests/support/buffers.hpp"
#include "property_tests/support/property.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::testing {

using Integers = std::vector<int64_t>;

/// What outputs and guard zones hold beforehand.
inline constexpr int64_t kDirt = 0x5A;

/// A dense tensor between guard zones, `shift` elements past an aligned address.
class GuardedTensor {
 public:
  GuardedTensor(Backend backend, DType dtype, const Integers& elements, const Integers& shape,
                int64_t shift = 0)
      : lead_(kGuard + shift), buffer_(backend, dtype, padded(elements, lead_)) {
    const Tensor& all = buffer_.tensor();
    tensor_ = Tensor::dense(static_cast<std::byte*>(all.data) + lead_ * size_of(dtype), dtype,
                            shape, all.device);
  }
  GuardedTensor(Backend backend, DType dtype, const Integers& elements, int64_t shift = 0)
      : GuardedTensor(backend, dtype, elements, {std::ssize(elements)}, shift) {}

  const Tensor& tensor() const { return tensor_; }

  /// Each element's bits as a signed integer. Throws if a guard zone was written to.
  Integers elements() const {
    const int unused = 64 - 8 * size_of(tensor_.dtype);
    Integers all;
    for (const uint64_t bits : buffer_.bits()) {
      all.push_back(static_cast<int64_t>(bits << unused) >> unused);
    }
    const auto dirt = std::count(all.begin(), all.begin() + lead_, kDirt) +
                      std::count(all.end() - kGuard, all.end(), kDirt);
    if (dirt != lead_ + kGuard) throw Error("a guard zone was written to");
    return {all.begin() + lead_, all.end() - kGuard};
  }

 private:
  static constexpr int64_t kGuard = 32;

  static std::vector<uint64_t> padded(const Integers& elements, int64_t lead) {
    std::vector<uint64_t> bits(lead + elements.size() + kGuard, kDirt);
    std::ranges::copy(elements, bits.begin() + lead);
    return bits;
  }

  int64_t lead_;
  Buffer buffer_;
  Tensor tensor_;
};

inline std::vector<Tensor> tensors_of(const std::vector<GuardedTensor>& guarded) {
  std::vector<Tensor> tensors(guarded.size());
  std::ranges::transform(guarded, tensors.begin(), &GuardedTensor::tensor);
  return tensors;
}

/// Queues a copy that makes `to` hold what `from` does.
inline void overwrite_on_device(const GuardedTensor& to, const GuardedTensor& from, void* stream) {
  cuda::copy(to.tensor().data, from.tensor().data, to.tensor().size() * size_of(to.tensor().dtype),
             stream);
}

inline void on_host_back_ends(const std::function<void(Backend)>& test) {
  for (const Backend backend : {Backend::reference, Backend::cpu}) {
    SCOPED_TRACE(to_text(backend));
    test(backend);
  }
}

}  // namespace rngcheck::testing
