// Puts a resumed run's wrong draws down to their generators, and says why each went astray.
#pragma once

#include <set>
#include <vector>

#include "contracts/trace/finding.hpp"
#include "contracts/trace/trace.hpp"

namespace rngcheck::contracts::trace {

/// `astray` are draws of `resumed`.
std::vector<Finding> find_forgotten(const Trace& whole, const Trace& resumed,
                                    const std::set<Id>& astray);

}  // namespace rngcheck::contracts::trace
