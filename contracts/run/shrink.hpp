#pragma once

#include <functional>
#include <vector>

#include "contracts/model/shapes.hpp"

namespace rngcheck::contracts {

/// Trials that are one step simpler, the boldest steps first. All have shapes that are allowed.
std::vector<Trial> simpler_trials(const Trial& trial, const Shapes& shapes);

/// Takes simpler trials that still fail until none does, or `seconds` have passed.
Trial shrink(Trial trial, const Shapes& shapes, double seconds,
             const std::function<bool(const Trial&)>& fails);

}  // namespace rngcheck::contracts
