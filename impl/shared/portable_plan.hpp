// Checks a law's parameters, and works out what the tuned back ends need of them. The caller
// provides a DefaultFloatEnvironment.
#pragma once

#include <cstdint>
#include <optional>
#include <variant>

#include "impl/shared/portable_transforms.hpp"
#include "rngcheck/law.hpp"

namespace rngcheck::detail {

using FillPlan =
    std::variant<BitsTransform, UniformTransform<float>, UniformTransform<double>,
                 NormalTransform<float>, NormalTransform<double>, ExponentialTransform<float>,
                 ExponentialTransform<double>, TruncatedTransform<float>,
                 TruncatedTransform<double>, BernoulliTransform,
                 RandintTransform<int32_t, uint64_t>, RandintTransform<int64_t, uint64_t>,
                 RandintTransform<int64_t, __uint128_t>>;

struct DropoutPlan {
  BernoulliTransform drops;
  double scale;
};

inline bool is_probability(double p) { return p >= 0 && p <= 1; }

// Each refuses a dtype that the law lacks, and parameters that the dtype cannot serve.
FillPlan plan_fill(const Law& law, DType dtype);
DropoutPlan plan_dropout(Dropout law, DType dtype);

inline int words_per_element(const FillPlan& plan) {
  return std::visit([]<class Transform>(const Transform&) { return kWordsPerValue<Transform>; },
                    plan);
}

}  // namespace rngcheck::detail
