// What the file of a law has to offer, and the checks that laws make of their parameters.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "contracts/model/expectation.hpp"

namespace rngcheck::contracts {

/// A law as `expect` takes it: NAME:VALUE:VALUE.
struct LawForm {
  const char* name;
  const char* description;
  std::vector<std::string> params;
  /// For the last values, which may then be left out, all together.
  std::vector<std::string> defaults;
  /// Refuses values that give no distribution.
  Expected (*make)(std::string name, Params params);
};

template <class Kind>
Expected make_expectation(std::string name, Params params) {
  return std::make_shared<Kind>(std::move(name), std::move(params));
}

double finite_param(const Params& params, std::string_view name);
double positive_param(const Params& params, std::string_view name);
double probability_param(const Params& params, std::string_view name);

void require_below(auto low, auto high) {
  if (low >= high)
    refuse("the expected range from ", low, " to ", high, " is empty; low must be below high");
}

}  // namespace rngcheck::contracts
