#pragma once

#include "contracts/explain/search.hpp"

namespace rngcheck::contracts {

/// How far the call matches `data`, on the GPU that suits it best if it depends on one.
Match match_on_best_gpu(const Origin& origin, const Array& data);

}  // namespace rngcheck::contracts
