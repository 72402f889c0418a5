// Billions of values, for the faults that are that rare. Only a GPU can draw and judge so many.
#pragma once

#include <optional>

#include "contracts/model/contract.hpp"

namespace rngcheck::contracts {

/// Calls like `usual`, but as long as is safe, and as many as give 2^`most_bits` values of its
/// output or take about a second. Nothing if those would be fewer than 2^`least_bits`, or would be
/// judged on the host.
std::optional<Trial> plan_bulk(const Context& context, Trial usual, int least_bits, int most_bits);

}  // namespace rngcheck::contracts
