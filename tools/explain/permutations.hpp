#pragma once

#include "tools/explain/search.hpp"

namespace rngcheck::explain {

/// The calls that give all of `data`, if it holds its own indices in some order.
Findings find_permutation(const Array& data, const SearchOptions& options);

}  // namespace rngcheck::explain
