// What kernels and callables declare alike, and where that contradicts itself.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "contracts/laws/registry.hpp"
#include "contracts/model/subject.hpp"

namespace rngcheck::contracts {

/// Refuses declarations that contradict each other. Then it counts equal axes as shared, and drops
/// the related ones that a law accounts for. `laws` and `ranks` have an entry for each output.
void settle_declarations(SubjectInfo& info, std::span<const DeclaredLaw> laws,
                         std::span<const int> ranks);

/// The law of an output whose weights the subject gives. `row_of` has the output's shape, or lacks
/// its last axis for a law that is by row.
Expected law_of_weights(const DeclaredLaw& declared, const Observed& observed, const Shape& output,
                        int64_t classes, std::span<const double> weights,
                        std::vector<int64_t> row_of);
Expected law_of_input(const Observed& observed, const Operand& output, Array input);

}  // namespace rngcheck::contracts
