#include "impl/profiles/torch/iteration.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <numeric>
#include <utility>

namespace rngcheck::detail {
namespace {

using Launch = TorchLaunches::Launch;

/// Drops axes of extent 1, and joins each axis that continues the one inside it.
Tensor coalesced(const Tensor& tensor) {
  Tensor joined{.dtype = tensor.dtype, .device = tensor.device};
  for (int axis = 0; axis < tensor.rank; ++axis) {
    const int64_t extent = tensor.shape[axis];
    if (extent == 1) continue;
    if (joined.rank > 0 && joined.strides[joined.rank - 1] == extent * tensor.strides[axis]) {
      joined.shape[joined.rank - 1] *= extent;
    } else {
      joined.shape[joined.rank++] = extent;
    }
    joined.strides[joined.rank - 1] = tensor.strides[axis];
  }
  return joined;
}

int64_t reach(const Tensor& layout, int axis) {
  return (layout.shape[axis] - 1) * std::abs(layout.strides[axis]);
}

bool fits_32_bit_indices(const Tensor& layout) {
  int64_t last = 0;
  for (int axis = 0; axis < layout.rank; ++axis) last += reach(layout, axis);
  return last <= (INT32_MAX - 1) / size_of(layout.dtype);
}

/// Cuts the axis that reaches farthest. The second half's offset is left to the caller.
std::array<Launch, 2> halves(const Launch& whole) {
  int axis = 0;
  for (int other = 1; other < whole.layout.rank; ++other) {
    if (reach(whole.layout, other) > reach(whole.layout, axis)) axis = other;
  }
  const int64_t half = whole.layout.shape[axis] / 2;
  Launch first = whole;
  Launch second = whole;
  first.layout.shape[axis] = half;
  second.layout.shape[axis] -= half;
  second.position += half * whole.layout.strides[axis];
  return {first, second};
}

}  // namespace

Tensor in_memory_order(const Tensor& tensor, const Tensor& model) {
  std::array<int, kMaxRank> axes{};
  std::iota(axes.begin(), axes.end(), 0);
  // Only axes of extent 1 can tie in a tensor that does not overlap itself.
  std::ranges::sort(axes, std::greater{}, [&](int axis) {
    return axis < model.rank ? std::abs(model.strides[axis]) : -1;
  });
  Tensor permuted = tensor;
  for (int axis = 0; axis < tensor.rank; ++axis) {
    permuted.shape[axis] = tensor.shape[axes[axis]];
    permuted.strides[axis] = tensor.strides[axes[axis]];
  }
  return permuted;
}

TorchLaunches::TorchLaunches(const Tensor& tensor, Increment increment)
    : whole_(coalesced(in_memory_order(tensor, tensor))),
      increment_(std::move(increment)),
      unused_(fits_32_bit_indices(whole_) ? 0 : increment_(whole_.size())) {}

uint64_t TorchLaunches::advance_of(const Tensor& layout) const {
  if (fits_32_bit_indices(layout)) return increment_(layout.size());
  const auto known = advance_by_shape_.find(layout.shape);
  if (known != advance_by_shape_.end()) return known->second;
  const auto [first, second] = halves({layout});
  const uint64_t sum = advance_of(first.layout) + advance_of(second.layout);
  return advance_by_shape_[layout.shape] = sum;
}

void TorchLaunches::for_each(const std::function<bool(const Launch&)>& wanted,
                             const std::function<void(const Launch&)>& visit) const {
  const auto descend = [&](const auto& self, const Launch& range) -> void {
    if (!wanted(range)) return;
    if (fits_32_bit_indices(range.layout)) return visit(range);
    auto [first, second] = halves(range);
    second.offset += advance_of(first.layout);
    self(self, first);
    self(self, second);
  };
  descend(descend, {whole_, 0, unused_});
}

}  // namespace rngcheck::detail
