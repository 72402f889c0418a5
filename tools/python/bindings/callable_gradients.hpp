// A framework's autograd, as the contracts see it.
#pragma once

#include <nanobind/nanobind.h>
#include <memory>

#include "contracts/model/autograd.hpp"

namespace rngcheck::python {

/// From a `rngcheck._gradients.Gradients`.
std::unique_ptr<contracts::Autograd> make_autograd(nanobind::object gradients);

}  // namespace rngcheck::python
