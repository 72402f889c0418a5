// How Paddle launches each op on a GPU. Each function refuses bad parameters, and needs the default
// floating-point environment.
#pragma once

#include <cstdint>
#include <memory>
#include "impl/base/grid_spec.hpp"
#include "impl/profiles/common/launch_policy.hpp"
#include "impl/profiles/common/offset_generator.hpp"

namespace rngcheck::detail {

struct PaddleRule {
  /// What the call adds to the offset.
  uint64_t (*advance)(const Request& request, const LaunchPolicy& policy);
  std::unique_ptr<Call> (*start)(const Request& request, const LaunchPolicy& policy,
                                 SeedAndOffset before);
};

PaddleRule paddle_uniform();
PaddleRule paddle_normal();
PaddleRule paddle_truncated_normal();
PaddleRule paddle_bernoulli();
PaddleRule paddle_dropout();

Masking paddle_dropout_gradient(const Request& request);

}  // namespace rngcheck::detail
