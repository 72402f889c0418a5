// A subject may decline sizes that its shapes allow. These find the nearest that it takes, by
// calling it. What they find depends on the subject alone, not on what was asked before.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "contracts/model/subject.hpp"

namespace rngcheck::contracts {

/// Round sizes in order, and then the others that are worth trying if it takes none of those.
const std::vector<int64_t>& sizes_to_try();

bool takes(Target target, const Shape& shape);

/// The size nearest to `n` whose `Shapes::near` it takes. Throws Declined if none is found.
int64_t nearest_taken_size(Target target, int64_t n);

/// Throws Declined if none is found.
Shape nearest_taken_shape(Target target, const Shape& shape);

/// The trial with each size that is declined replaced, and as many values in all. Nothing if that
/// changes none, or the subject takes none.
std::optional<Trial> with_taken_sizes(Target target, const Trial& trial);

}  // namespace rngcheck::contracts
