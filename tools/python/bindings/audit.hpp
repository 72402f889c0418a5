#pragma once

#include <nanobind/nanobind.h>

namespace rngcheck::python {

/// `audit`, which gives each result as bytes that another process can read, and `render`.
void bind_audit(nanobind::module_& module);

}  // namespace rngcheck::python
