#pragma once

#include <string>

#include "contracts/trace/finding.hpp"

namespace rngcheck::contracts {

/// What the colours of the figures mean, as HTML.
std::string timeline_legend();
std::string timeline_figure(const trace::Timeline& timeline);

}  // namespace rngcheck::contracts
