#include "contracts/laws/law_form.hpp"

#include <cmath>
#include <string_view>

namespace rngcheck::contracts {

double finite_param(const Params& params, std::string_view name) {
  const double value = real_param(params, name);
  if (std::isinf(value)) refuse("the expected ", name, " must be finite");
  return value;
}

double positive_param(const Params& params, std::string_view name) {
  const double value = finite_param(params, name);
  if (value <= 0) refuse("the expected ", name, " must be above 0, not ", value);
  return value;
}

double probability_param(const Params& params, std::string_view name) {
  const double value = finite_param(params, name);
  if (value < 0 || value > 1) refuse("the expected ", name, " must be in [0, 1], not ", value);
  return value;
}

}  // namespace rngcheck::contracts
