// Reads what is declared of a callable.
#pragma once

#include <nanobind/nanobind.h>

#include "contracts/model/subject.hpp"

namespace rngcheck::python {

/// From a sequence of `rngcheck.Axis`.
contracts::Shapes read_shapes(nanobind::handle axes);

/// From a `rngcheck._declaration.Declaration`: what holds for any operator on its generator.
contracts::SubjectInfo read_state_info(nanobind::handle declaration);
/// And what holds for the callable itself.
contracts::SubjectInfo read_info(nanobind::handle declaration);

}  // namespace rngcheck::python
