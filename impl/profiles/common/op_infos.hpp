// The declarations that the frameworks' ops have in common. Each runs on the reference and CUDA,
// and depends on neither alignment, strides nor launch shape, until its profile says otherwise.
#pragma once

#include <array>

#include "rngcheck/profile.hpp"

namespace rngcheck::detail {

inline constexpr std::array kFloatDTypes = {DType::f16, DType::bf16, DType::f32, DType::f64};

OpInfo counter_op(std::string name, DType dtype, Params defaults, std::vector<Params> examples,
                  Evidence evidence);

OpInfo counter_uniform_op(DType dtype, Evidence evidence);
OpInfo counter_normal_op(DType dtype, Evidence evidence);
OpInfo counter_bernoulli_op(DType dtype, Evidence evidence);
OpInfo counter_dropout_op(DType dtype, Evidence evidence);

}  // namespace rngcheck::detail
