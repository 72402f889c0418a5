// Options on their way in, and reports on their way out and back.
#pragma once

#include <nanobind/nanobind.h>
#include <vector>

#include "contracts/reports/report.hpp"
#include "rngcheck/audit_options.hpp"

namespace rngcheck::python {

/// An option that is left out, or None, keeps its default.
AuditOptions read_options(const nanobind::dict& given);

nanobind::tuple pack(const std::vector<contracts::Result>& results);
std::vector<contracts::Result> unpack(nanobind::handle packed);

/// The fields of a `rngcheck.Report`.
nanobind::tuple fields_of(const contracts::Report& report);

void bind_reports(nanobind::module_& module);

}  // namespace rngcheck::python
