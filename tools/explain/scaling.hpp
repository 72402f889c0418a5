#pragma once

#include <optional>
#include "tools/explain/excerpt.hpp"

namespace rngcheck::explain {

/// The call with the parameters that best turn its standard values into `data`, starting from a
/// rough scaling. Of several that do so exactly, it takes those with the fewest digits. Nothing if
/// the op takes no such parameters.
std::optional<Origin> recover_parameters(const Origin& standard, const Array& data, Scaling rough);

}  // namespace rngcheck::explain
