#pragma once

#include "contracts/explain/probe.hpp"

namespace rngcheck::contracts {

/// The call with the parameters that best turn its standard values into `data`, starting from a
/// rough scaling. Of several that do so exactly, it takes those with the fewest digits. Nothing if
/// the op takes no such parameters.
std::optional<Origin> recover_parameters(const Origin& standard, const Array& data, Scaling rough);

}  // namespace rngcheck::contracts
