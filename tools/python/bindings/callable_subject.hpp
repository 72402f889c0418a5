// A Python callable as a subject.
#pragma once

#include <nanobind/nanobind.h>
#include <memory>

#include "contracts/subjects/loading.hpp"

namespace rngcheck::python {

/// `declaration` is a `rngcheck._declaration.Declaration`, and `write_code` takes the fields of a
/// `rngcheck._snippets.Snippet` from `contract` on. Both must outlive the subject. The
/// subject takes the GIL whenever it needs it. Python's exceptions pass through the contracts as
/// they are, but for `Unsupported`, which is Declined.
std::shared_ptr<const contracts::Subject> make_callable_subject(nanobind::handle declaration,
                                                                nanobind::handle write_code,
                                                                const contracts::LoadSpec& spec);

}  // namespace rngcheck::python
