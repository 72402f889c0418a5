// The calls of the profiles whose every element can be computed without those before it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "impl/base/grid_spec.hpp"
#include "impl/base/indexed_spec.hpp"
#include "rngcheck/profile.hpp"

namespace rngcheck::detail {

using PartWriter = std::function<void(int64_t first, const Operands& part, const Execution&)>;

/// A call that gives `writer` each part that is not empty, and refuses one that does not belong.
std::unique_ptr<Call> make_call(const Request& request, PartWriter writer);
/// It also refuses a part without an input.
std::unique_ptr<Call> make_dropout_call(const Request& request, PartWriter writer);

/// A call whose element `i` is the stream's value at `first_index + i`.
std::unique_ptr<Call> make_indexed_call(const Request& request, uint64_t seed,
                                        const IndexedTransform& transform, uint64_t first_index);

// Each runs on the back end of the output's device.
void write_grid(const Grid& grid, const GridTransform& transform, int64_t first,
                const Operands& part, const Execution& execution);
void write_grid(const Grid& grid, const GridDropout& dropout, int64_t first, const Operands& part,
                const Execution& execution);
void write_masked(const Masking& masking, const Operands& operands, const Execution& execution);

}  // namespace rngcheck::detail
