#pragma once

#include <cstdint>
#include <vector>
#include "tools/explain/origin.hpp"

namespace rngcheck::explain {

/// With so many threads that the start of a call is laid out as on any real GPU.
inline constexpr GpuGeometry kLargestGeometry = {4096, 4096};

/// The search needs a `Law`, to know how many values rule out an agreement by chance.
bool is_searchable(const OpInfo& op);

/// Each op of each profile that could give values of this kind, at offset 0. An op with a scale and
/// a shift has its defaults; the others have parameters that the values suggest. If `given` is not
/// empty, only the ops that take those parameters are tried, and only with them.
std::vector<Origin> guess_origins(const Array& data, uint64_t seed, const Params& given);

/// The continuous op that the shape of the values' distribution points to; null for too few.
const detail::OpDefinition* likeliest_op(const Array& data);

}  // namespace rngcheck::explain
