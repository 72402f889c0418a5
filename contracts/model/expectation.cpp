#include "contracts/model/expectation.hpp"

#include "rngcheck/error.hpp"
#include "rngcheck/text.hpp"

#include <algorithm>
#include <cstddef>
#include <optional>

namespace rngcheck::contracts {

std::optional<Failure> Expectation::judge(Draws& /*draws*/) const {
  throw Error(cat("the law ", name, " does not judge a fit itself"));
}

Cells Expectation::cells(DType /*dtype*/) const {
  throw Error(cat("the law ", name, " has no cells"));
}

Rarity Expectation::rarity(DType dtype) const {
  const Cells all = cells(dtype);
  Rarity rarity{1, 1};
  for (size_t cell = 0; cell < all.count(); ++cell) {
    const double most = (cell < all.edges.size() ? all.edges[cell].most : 1) -
                        (cell > 0 ? all.edges[cell - 1].least : 0);
    rarity.expected = std::min(rarity.expected, 1 - all.probability(cell));
    rarity.least = std::min(rarity.least, 1 - most);
  }
  return rarity;
}

}  // namespace rngcheck::contracts
