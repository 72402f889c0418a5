// The `portable` stream on a GPU. The arguments have been checked, and no tensor is empty.
#pragma once

#include <cstdint>
#include <optional>

#include "impl/shared/portable_plan.hpp"
#include "rngcheck/portable.hpp"

namespace rngcheck::cuda {

/// Where a call starts: at `position`, or where `state` is by the time that the kernel runs.
struct Origin {
  Position position;
  const DeviceGenerator::State* state = nullptr;
  /// With a state, a call that does not have this many words left writes nothing.
  uint64_t words = 0;
};

void portable_fill(const Tensor& out, const detail::FillPlan& plan, const Origin& origin,
                   const Execution& execution);
void portable_bernoulli(const Tensor& out, const Tensor& p, const Origin& origin,
                        const Execution& execution);
void portable_dropout(const Tensor& out, const std::optional<Tensor>& mask, const Tensor& input,
                      const detail::DropoutPlan& plan, const Origin& origin,
                      const Execution& execution);
void portable_dropout_backward(const Tensor& out, const Tensor& mask, const Tensor& gradient,
                               double scale, const Execution& execution);
void portable_stochastic_round(const Tensor& out, const Tensor& input, const Origin& origin,
                               const Execution& execution);
void portable_permutation(const Tensor& out, rngcheck::portable::Shard shard, const Origin& origin,
                          const Execution& execution);

}  // namespace rngcheck::cuda
