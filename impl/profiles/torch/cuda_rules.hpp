// What PyTorch makes of each op's parameters. Each function refuses bad ones.
#pragma once

#include "impl/base/grid_spec.hpp"
#include "rngcheck/profile.hpp"

namespace rngcheck::detail {

/// For every op but dropout.
GridTransform torch_transform(const Request& request);

GridDropout torch_dropout(const Request& request);
Masking torch_dropout_gradient(const Request& request);

}  // namespace rngcheck::detail
