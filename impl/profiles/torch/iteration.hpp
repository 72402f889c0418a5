// The order in which PyTorch's TensorIterator walks a tensor, and how it cuts one that is too
// large for 32-bit indices.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <vector>

#include "rngcheck/tensor.hpp"

namespace rngcheck::detail {

/// `tensor` with its axes in the order of the strides of `model`, widest first.
Tensor in_memory_order(const Tensor& tensor, const Tensor& model);

/// The launches that fill one tensor.
class TorchLaunches {
 public:
  /// What one launch of this many elements adds to the offset.
  using Increment = std::function<uint64_t(int64_t)>;

  struct Launch {
    /// Only its shape and strides count.
    Tensor layout;
    /// In elements, from the whole tensor's first to this one's.
    int64_t position = 0;
    /// From the offset before the call to the one that this launch reads.
    uint64_t offset = 0;
  };

  /// Takes only the dtype, shape and strides of `tensor`.
  TorchLaunches(const Tensor& tensor, Increment increment);

  /// What the whole call adds to the offset.
  uint64_t advance() const { return unused_ + advance_of(whole_); }

  /// Visits the launches in order, but for those within a range that `wanted` turns down.
  void for_each(const std::function<bool(const Launch&)>& wanted,
                const std::function<void(const Launch&)>& visit) const;

 private:
  uint64_t advance_of(const Tensor& layout) const;

  Tensor whole_;
  Increment increment_;
  /// A tensor that is cut first reserves as if it were not, and never reads those words.
  uint64_t unused_;
  /// Halving makes few different shapes, however many launches there are.
  mutable std::map<std::array<int64_t, kMaxRank>, uint64_t> advance_by_shape_;
};

}  // namespace rngcheck::detail
