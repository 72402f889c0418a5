// From a trial that fails to what is reported of it.
#pragma once

#include <optional>
#include <vector>
#include "contracts/model/contract.hpp"

namespace rngcheck::contracts {

struct Finding {
  Trial trial;
  Failure failure;
};

Failure fault_of(const Error& error);

/// Checks a trial. An error of the subject's own is a failure too.
std::optional<Failure> check_trial(const Contract& contract, Context& context, const Trial& trial);

/// A simpler trial that fails in the same way and as strictly, if one is found in time.
Finding shrunk(const Contract& contract, Context context, Finding finding);

/// Adds the picture, the cause and whatever else takes further calls, as far as time allows.
void explain(const Contract& contract, Context& context, Finding& finding);

/// Makes each trial's call once, and returns the first that ends in an error.
std::optional<Finding> find_fault(const Context& context, const std::vector<Trial>& trials);

}  // namespace rngcheck::contracts
