#pragma once

#include <vector>

#include "contracts/model/subject.hpp"

namespace rngcheck::contracts {

/// Lays each row's classes out on [0, 1), each as wide as its probability, as a sampler that
/// inverts the CDF does.
class Quantiles {
 public:
  /// By index, or else with the likeliest class first.
  Quantiles(Categorical rows, bool by_probability);

  /// The point that is `fraction` of the way through the share of class `index` in that row.
  double at(int64_t row, double index, double fraction) const;

 private:
  /// Each row is scaled to a sum of 1.
  Categorical rows_;
  /// For each row and class, the probability of the classes before it.
  std::vector<double> before_;
};

}  // namespace rngcheck::contracts
