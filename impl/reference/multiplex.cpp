#include <cstdint>
#include "impl/base/multiplex_backends.hpp"
#include "impl/reference/elements.hpp"

namespace rngcheck::reference {

void route(const detail::Routing& routing) {
  const auto& [pass, branches, ids, merged] = routing;
  const int64_t n = merged.size();
  for (int64_t i = 0; i < n; ++i) {
    const int64_t row = i / (n / merged.shape[0]);
    const uint64_t chosen = load_bits(ids, row);
    if (pass == detail::Routing::Pass::forward) {
      store_bits(merged, i, load_bits(branches[chosen], i));
    } else {
      for (const Tensor& gradient : branches) store_bits(gradient, i, 0);
      store_bits(branches[chosen], i, load_bits(merged, i));
    }
  }
}

}  // namespace rngcheck::reference
