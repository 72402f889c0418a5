// A Python callable as a subject.
#pragma once

#include <nanobind/nanobind.h>

#include "contracts/model/subject.hpp"

namespace rngcheck::python {

/// From a sequence of `rngcheck.Axis`.
contracts::Shapes read_shapes(nanobind::handle axes);

/// `declaration` is a `rngcheck._declaration.Declaration`, and must outlive the subject. The
/// subject takes the GIL whenever it needs it. Python's exceptions pass through the contracts as
/// they are, but for `Unsupported`, which is NotCovered.
std::shared_ptr<const contracts::Subject> make_callable_subject(nanobind::handle declaration);

}  // namespace rngcheck::python
