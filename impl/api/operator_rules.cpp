#include "impl/api/operator_rules.hpp"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "rngcheck/cuda.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::detail {
namespace {

struct Extent {
  uintptr_t begin = 0;
  uintptr_t end = 0;
  const NamedTensor* owner = nullptr;
};

void refuse_overlap(const std::vector<NamedTensor>& tensors) {
  std::vector<Extent> extents;
  for (const NamedTensor& named : tensors) {
    const auto begin = reinterpret_cast<uintptr_t>(named.tensor.data);
    const int64_t bytes = named.tensor.size() * size_of(named.tensor.dtype);
    if (bytes > 0) extents.push_back({begin, begin + bytes, &named});
  }
  std::ranges::sort(extents, {}, [](const Extent& e) { return std::pair(e.begin, e.owner); });
  Extent furthest;
  Extent furthest_output;
  for (const Extent& extent : extents) {
    const bool is_output = extent.owner->access == Access::write;
    const Extent& rival = is_output ? furthest : furthest_output;
    if (extent.begin < rival.end) {
      refuse(extent.owner->name, " overlaps ", rival.owner->name,
             "; give each output memory of its own");
    }
    if (extent.end > furthest.end) furthest = extent;
    if (is_output) furthest_output = extent;
  }
}

class HostOperator : public PreparedOperator {
 public:
  explicit HostOperator(std::function<void(const Execution&)> work)
      : PreparedOperator(Device::cpu()), work_(std::move(work)) {}

 private:
  void execute(const Execution& execution) override { work_(execution); }

  std::function<void(const Execution&)> work_;
};

}  // namespace

void validate_together(const std::vector<NamedTensor>& tensors) {
  const NamedTensor& first = tensors.front();
  for (const auto& [tensor, name, access] : tensors) {
    validate_input(tensor, name);
    if (!tensor.is_dense()) {
      refuse(name, " is not dense: its strides are [",
             join(std::span(tensor.strides).first(tensor.rank)), "]; pass a row-major copy");
    }
    if (tensor.device != first.tensor.device) {
      refuse(name, " is on ", tensor.device, " but ", first.name, " is on ", first.tensor.device);
    }
  }
  refuse_overlap(tensors);
}

void validate_integer_list(const NamedTensor& list) {
  const Tensor& tensor = list.tensor;
  if (tensor.dtype != DType::i32 && tensor.dtype != DType::i64) {
    refuse(list.name, " must be i32 or i64, not ", tensor.dtype);
  }
  if (tensor.rank != 1 && (tensor.rank != 2 || tensor.shape[1] != 1)) {
    refuse(list.name, " must have shape [count] or [count, 1], not [", join(tensor.extents()), "]");
  }
}

void validate_same_shape_and_dtype(const NamedTensor& tensor, const NamedTensor& model) {
  validate_alike(tensor.tensor, tensor.name, model.tensor, model.name);
  if (tensor.tensor.dtype != model.tensor.dtype) {
    refuse(tensor.name, " is ", tensor.tensor.dtype, " but ", model.name, " is ",
           model.tensor.dtype);
  }
}

void require_dtype(const Tensor& tensor, std::string_view name, DType dtype) {
  if (tensor.dtype != dtype) refuse(name, " must be ", dtype, ", not ", tensor.dtype);
}

void require_apart(const Tensor& one, std::string_view name, const Tensor& other,
                   std::string_view other_name) {
  const bool are_dense = one.is_dense() && other.is_dense();
  const auto begin = [](const Tensor& tensor) { return reinterpret_cast<uintptr_t>(tensor.data); };
  const auto end = [&](const Tensor& tensor) {
    return begin(tensor) + (are_dense ? tensor.size() : 1) * size_of(tensor.dtype);
  };
  if (one.size() > 0 && other.size() > 0 && begin(one) < end(other) && begin(other) < end(one)) {
    refuse(name, " overlaps ", other_name, "; give each its own memory");
  }
}

void validate_permutation(std::span<const int64_t> shape, DType dtype, portable::Shard shard) {
  const auto [n, first] = shard;
  if (dtype != DType::i32 && dtype != DType::i64)
    refuse("a permutation must be i32 or i64, not ", dtype);
  if (shape.size() != 1) refuse("a permutation has one axis, not the shape [", join(shape), "]");
  if (n < 0 || n > portable::kLongestPermutation)
    refuse("a permutation has from 0 to 2^40 elements, not ", n);
  if (dtype == DType::i32 && n - 1 > INT32_MAX)
    refuse("a permutation of ", n, " elements has indices beyond i32; use i64");
  if (first < 0 || first > n || shape[0] < 0 || shape[0] > n - first) {
    refuse("a shard of ", shape[0], " elements from ", first, " must lie within the permutation's ",
           n);
  }
}

std::unique_ptr<PreparedOperator> on_host(std::function<void(const Execution&)> work) {
  return std::make_unique<HostOperator>(std::move(work));
}

void run_once(Device device, const Execution& execution,
              const std::function<std::unique_ptr<PreparedOperator>()>& prepare) {
  if (device.is_cuda()) {
    cuda::require_device(device.index);
    if (cuda::is_capturing(execution.stream)) {
      refuse(
          "this call waits for its stream, so it cannot be captured; capture the run of a "
          "prepared operator instead");
    }
  }
  const auto prepared = prepare();
  prepared->run(execution);
  prepared->check(execution.stream);
}

}  // namespace rngcheck::detail
