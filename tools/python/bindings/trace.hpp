#pragma once

#include <nanobind/nanobind.h>

namespace rngcheck::python {

void bind_trace(nanobind::module_& module);

}  // namespace rngcheck::python
