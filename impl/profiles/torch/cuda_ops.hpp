// PyTorch's ops on a GPU, and what it makes of their parameters. Each function refuses bad ones.
#pragma once

#include <variant>
#include <vector>

#include "impl/base/grid_spec.hpp"
#include "rngcheck/profile.hpp"

namespace rngcheck::detail {

std::vector<OpInfo> torch_cuda_ops();

using TorchKernel = std::variant<GridTransform, GridDropout>;

TorchKernel torch_kernel(const Request& request);
Masking torch_dropout_gradient(const Request& request);

/// The rule and its limits are the same on a CPU.
Remainder torch_randint(const Request& request);

}  // namespace rngcheck::detail
