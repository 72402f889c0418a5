// A law that another library defines, such as a distribution object in Python.
#pragma once

#include <string>
#include <vector>

#include "contracts/model/expectation.hpp"
#include "contracts/statistics/cdf_cells.hpp"

namespace rngcheck::contracts {

struct ForeignLaw {
  std::string name;
  bool is_discrete = false;
  /// The ends of the support: one of each, or one for each element if the parameters differ by
  /// position. `cdf` is then given a value for each element.
  std::vector<double> lows;
  std::vector<double> highs;
  Cdf cdf;
};

Expected make_foreign(ForeignLaw law);

}  // namespace rngcheck::contracts
