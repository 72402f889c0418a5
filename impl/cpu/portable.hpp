// The `portable` stream with SIMD and threads. The arguments have been checked.
#pragma once

#include <optional>

#include "impl/shared/portable_plan.hpp"
#include "rngcheck/portable.hpp"

namespace rngcheck::cpu {

void portable_fill(const Tensor& out, const detail::FillPlan& plan, Position start, int workers);
void portable_bernoulli(const Tensor& out, const Tensor& p, Position start, int workers);
void portable_dropout(const Tensor& out, const std::optional<Tensor>& mask, const Tensor& input,
                      const detail::DropoutPlan& plan, Position start, int workers);
void portable_dropout_backward(const Tensor& out, const Tensor& mask, const Tensor& gradient,
                               double scale, int workers);
void portable_stochastic_round(const Tensor& out, const Tensor& input, Position start, int workers);
void portable_permutation(const Tensor& out, portable::Shard shard, Position start, int workers);

/// Refuses a host array of floats with a value outside [0, 1].
void validate_probabilities(const Tensor& p);

}  // namespace rngcheck::cpu
