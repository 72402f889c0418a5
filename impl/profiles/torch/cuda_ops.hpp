// PyTorch's ops on a GPU, and what it makes of their parameters. Each function refuses bad ones.
#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include "impl/base/grid_spec.hpp"
#include "impl/profiles/torch/versions.hpp"
#include "rngcheck/profile.hpp"

namespace rngcheck::detail {

std::vector<OpInfo> torch_cuda_ops(TorchVersion version);

/// `randperm` sorts by the low bits of random keys.
struct SortKeys {
  Remainder keys;
  int bits;
};

using TorchKernel = std::variant<GridTransform, GridDropout, SortKeys>;

TorchKernel torch_kernel(const Request& request, TorchVersion version);
SortKeys torch_sort_keys(int64_t n);
Masking torch_dropout_gradient(const Request& request);

/// The rule and its limits are the same on a CPU.
Remainder torch_randint(const Request& request);

}  // namespace rngcheck::detail
