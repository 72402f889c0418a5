// The `portable` stream, one element at a time. The arguments have been checked.
#pragma once

#include <optional>

#include "rngcheck/portable.hpp"

namespace rngcheck::reference {

void portable_fill(const Tensor& out, const Law& law, Position start);
void portable_bernoulli(const Tensor& out, const Tensor& p, Position start);
void portable_dropout(const Tensor& out, const std::optional<Tensor>& mask, const Tensor& input,
                      Dropout law, Position start);
void portable_dropout_backward(const Tensor& out, const Tensor& mask, const Tensor& gradient,
                               Dropout law);
void portable_stochastic_round(const Tensor& out, const Tensor& input, Position start);
void portable_permutation(const Tensor& out, portable::Shard shard, Position start);

}  // namespace rngcheck::reference
