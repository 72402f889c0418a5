#pragma once

#include <nanobind/nanobind.h>

namespace rngcheck::python {

void bind_explain(nanobind::module_& module);

}  // namespace rngcheck::python
