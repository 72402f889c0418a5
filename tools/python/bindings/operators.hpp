#pragma once

#include <nanobind/nanobind.h>

namespace rngcheck::python {

/// `generate`, `multiplex`, `multiplex_grad` and `sequence_erase`.
void bind_operators(nanobind::module_& module);

}  // namespace rngcheck::python
