#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "contracts/model/array.hpp"

namespace rngcheck::contracts {

/// Hands `visit` the array's values, a run at a time, with the index of each run's first. The
/// array is on the host.
void for_each_run(ArrayView array,
                  const std::function<void(int64_t, std::span<const double>)>& visit);

}  // namespace rngcheck::contracts
