#pragma once

#include "tools/explain/search.hpp"

namespace rngcheck::explain {

/// How far the call matches `data`, on the GPU that suits it best if it depends on one.
Match match_on_best_gpu(const Origin& origin, const Array& data);

}  // namespace rngcheck::explain
