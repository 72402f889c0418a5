// What every operator asks of its tensors and of its caller.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "rngcheck/prepared_operator.hpp"
#include "rngcheck/tensor.hpp"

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

/// An operator on host tensors, which has nothing to allocate beforehand.
std::unique_ptr<PreparedOperator> on_host(std::function<void(const Execution&)> work);

/// Prepares, runs and checks. Refuses a stream that is being captured, as it cannot be waited for.
void run_once(Device device, const Execution& execution,
              const std::function<std::unique_ptr<PreparedOperator>()>& prepare);

}  // namespace rngcheck::detail
