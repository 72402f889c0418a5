#include "rngcheck/tensor.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <iterator>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "rngcheck/text.hpp"

namespace rngcheck {
namespace {

// Any byte offset within a tensor of the widest dtype then fits in 63 bits.
constexpr int64_t kMaxElements = INT64_MAX / 8;

void validate_rank(int64_t rank) {
  if (rank < 0 || rank > kMaxRank) {
    refuse("a tensor has 0 to ", kMaxRank, " dimensions, not ", rank);
  }
}

}  // namespace

Tensor Tensor::flat(void* data, DType dtype, int64_t n, Device device) {
  return dense(data, dtype, {&n, 1}, device);
}

Tensor Tensor::dense(void* data, DType dtype, std::span<const int64_t> shape, Device device) {
  Tensor tensor = strided(data, dtype, shape, shape, device);
  int64_t stride = 1;
  for (int axis = tensor.rank - 1; axis >= 0; --axis) {
    tensor.strides[axis] = stride;
    stride *= std::max<int64_t>(shape[axis], 1);
  }
  return tensor;
}

Tensor Tensor::strided(void* data, DType dtype, std::span<const int64_t> shape,
                       std::span<const int64_t> strides, Device device) {
  validate_rank(std::ssize(shape));
  element_count(shape);
  if (strides.size() != shape.size()) {
    refuse("a tensor of ", shape.size(), " dimensions needs as many strides, not ", strides.size());
  }
  Tensor tensor{data, dtype, device, static_cast<int>(shape.size())};
  std::ranges::copy(shape, tensor.shape.begin());
  std::ranges::copy(strides, tensor.strides.begin());
  return tensor;
}

int64_t Tensor::size() const { return element_count(extents()); }

bool Tensor::is_dense() const {
  if (size() == 0) return true;
  int64_t expected = 1;
  for (int axis = rank - 1; axis >= 0; --axis) {
    if (shape[axis] != 1 && strides[axis] != expected) return false;
    expected *= shape[axis];
  }
  return true;
}

int64_t element_count(std::span<const int64_t> shape) {
  int64_t count = 1;
  bool empty = false;
  for (const int64_t extent : shape) {
    if (extent < 0) refuse("shape [", join(shape), "] has a negative extent");
    empty |= extent == 0;
    if (extent > kMaxElements / count) {
      refuse("shape [", join(shape), "] has more than 2^60 - 1 elements");
    }
    count *= std::max<int64_t>(extent, 1);
  }
  return empty ? 0 : count;
}

void validate_input(const Tensor& tensor, std::string_view name) {
  validate_rank(tensor.rank);
  if (tensor.size() == 0) return;
  if (tensor.data == nullptr) refuse(name, " has ", tensor.size(), " elements but no data");
  if (reinterpret_cast<uintptr_t>(tensor.data) % size_of(tensor.dtype) != 0) {
    refuse(name, " is not aligned to its ", size_of(tensor.dtype), "-byte elements");
  }
  __int128_t span = 0;
  for (int axis = 0; axis < tensor.rank; ++axis) {
    const __int128_t reach = __int128_t{tensor.strides[axis]} * (tensor.shape[axis] - 1);
    span += reach < 0 ? -reach : reach;
  }
  if (span > kMaxElements) refuse("the strides of ", name, " reach past the address space");
}

void validate_output(const Tensor& tensor, std::string_view name) {
  validate_input(tensor, name);
  if (tensor.is_dense()) return;
  std::vector<std::pair<int64_t, int64_t>> axes;
  for (int axis = 0; axis < tensor.rank; ++axis) {
    if (tensor.shape[axis] > 1)
      axes.emplace_back(std::abs(tensor.strides[axis]), tensor.shape[axis]);
  }
  std::ranges::sort(axes);
  int64_t reach = 0;
  for (const auto& [stride, extent] : axes) {
    if (stride <= reach) {
      refuse("the strides of ", name,
             " overlap: each must be greater than the span of the "
             "smaller ones, and ",
             stride, " is not greater than ", reach);
    }
    reach += stride * (extent - 1);
  }
}

void validate_alike(const Tensor& tensor, std::string_view name, const Tensor& model,
                    std::string_view model_name) {
  if (!std::ranges::equal(tensor.extents(), model.extents())) {
    refuse(name, " has shape [", join(tensor.extents()), "] but ", model_name, " has [",
           join(model.extents()), "]");
  }
  if (tensor.device != model.device) {
    refuse(name, " is on ", tensor.device, " but ", model_name, " is on ", model.device);
  }
}

}  // namespace rngcheck
