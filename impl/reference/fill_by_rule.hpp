#pragma once

#include <cstdint>
#include <variant>

#include "impl/base/float_environment.hpp"
#include "impl/reference/elements.hpp"

namespace rngcheck::reference {

/// Element `i` of `out` gets the bits that `Rule<Real>{stream, dtype, first + i}` gives for
/// `transform`, where `Real` is the dtype's working type.
template <template <class> class Rule>
void fill_by_rule(const auto& stream, const auto& transform, auto first, const Tensor& out) {
  const detail::DefaultFloatEnvironment environment;
  for (int64_t i = 0, count = out.size(); i < count; ++i) {
    store_bits(out, i,
               out.dtype == DType::f64
                   ? std::visit(Rule<double>{stream, out.dtype, first + i}, transform)
                   : std::visit(Rule<float>{stream, out.dtype, first + i}, transform));
  }
}

}  // namespace rngcheck::reference
