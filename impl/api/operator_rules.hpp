// What every operator asks of its tensors and of its caller.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rngcheck/portable.hpp"

namespace rngcheck::detail {

enum class Access { read, write };

struct NamedTensor {
  Tensor tensor;
  std::string name;
  Access access;
};

/// Refuses tensors that are invalid, not dense or not on one device, and an output that overlaps
/// another of them.
void validate_together(const std::vector<NamedTensor>& tensors);
/// Refuses all but i32 and i64 of shape [count] or [count, 1].
void validate_integer_list(const NamedTensor& list);
void validate_same_shape_and_dtype(const NamedTensor& tensor, const NamedTensor& model);

void require_dtype(const Tensor& tensor, std::string_view name, DType dtype);
/// Refuses two tensors that surely share memory. Strided ones may be interleaved, so of those only
/// the first elements are compared.
void require_apart(const Tensor& one, std::string_view name, const Tensor& other,
                   std::string_view other_name);

/// Refuses an output that cannot hold that shard.
void validate_permutation(std::span<const int64_t> shape, DType dtype, portable::Shard shard);

/// An operator on host tensors, which has nothing to allocate beforehand.
std::unique_ptr<PreparedOperator> on_host(std::function<void(const Execution&)> work);

/// Prepares, runs and checks. Refuses a stream that is being captured, as it cannot be waited for.
void run_once(Device device, const Execution& execution,
              const std::function<std::unique_ptr<PreparedOperator>()>& prepare);

}  // namespace rngcheck::detail
