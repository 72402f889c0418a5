#pragma once

#include <cstddef>
#include <vector>

namespace rngcheck::contracts {

/// The number line cut at `edges` into cells, fine in the tails. A sound kernel may round either
/// way and has a limited number of random bits, so each probability is known only within bounds.
struct Cells {
  struct Edge {
    double value;
    /// The probability of a value below this one, and its bounds.
    double below;
    double least;
    double most;
  };

  std::vector<Edge> edges;

  size_t count() const { return edges.size() + 1; }
  double probability(size_t cell) const {
    return (cell < edges.size() ? edges[cell].below : 1) - (cell > 0 ? edges[cell - 1].below : 0);
  }
};

}  // namespace rngcheck::contracts
