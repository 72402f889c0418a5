#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "rngcheck/multiplex.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck {
namespace detail {

/// The validated tensors of either pass.
struct Routing {
  enum class Pass { forward, gradient };

  Pass pass;
  /// The candidates, or their gradients.
  std::vector<Tensor> branches;
  Tensor ids;
  /// The output, or its gradient.
  Tensor merged;

  int64_t rows() const { return merged.shape[0]; }
  int64_t bytes() const { return merged.size() * size_of(merged.dtype); }
};

[[noreturn]] inline void refuse_id(int64_t row, int64_t id, int64_t candidates) {
  refuse("ids[", row, "] is ", id, "; it must name a candidate from 0 to ", candidates - 1);
}

}  // namespace detail

// The host back ends get ids that are in range.
namespace reference {
void route(const detail::Routing& routing);
}
namespace cpu {
void route(const detail::Routing& routing, int workers);
}
namespace cuda {
std::unique_ptr<PreparedOperator> prepare(const detail::Routing& routing);
}

}  // namespace rngcheck
