// Stochastic rounding of input 0, to a grid that is learnt from the outputs.
#pragma once

#include <string_view>

#include "contracts/model/expectation.hpp"

namespace rngcheck::contracts {

inline constexpr std::string_view kRounding = "rounding";

/// Refuses an input that cannot be rounded to `output`, element by element.
void validate_rounded(const Operand& input, const Operand& output);
Expected make_rounding(Array input);
/// The input that a law of rounding was made for; null for any other law, or none.
const Array* rounded_input(const Expected& law);
/// Fills `input` with values of each sign and fraction, and of each exponent that `output` has.
void fill_for_rounding(Array& input, DType output);

}  // namespace rngcheck::contracts
