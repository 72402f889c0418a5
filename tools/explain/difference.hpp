// Why two arrays differ.
#pragma once

#include <string>
#include <vector>
#include "tools/explain/search.hpp"

namespace rngcheck::explain {

struct Cause {
  /// identical, rounding, size, dtype, profile, op, parameters, offset, geometry, order, departure
  /// or unknown.
  std::string kind;
  std::string text;
};

/// What the values show by themselves: that they are the same, or differ only in rounding, dtype or
/// number. Empty if they differ in more.
std::vector<Cause> causes_in_values(const Array& first, const Array& second);

/// What the origins of two arrays show, if their values do differ in more. Either may have none.
std::vector<Cause> causes_in_origins(const Array& first, const Findings& of_first,
                                     const Array& second, const Findings& of_second);

}  // namespace rngcheck::explain
