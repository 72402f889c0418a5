#include "tools/python/bindings/audit.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>

#include "contracts/audit.hpp"
#include "contracts/laws/registry.hpp"
#include "contracts/model/rows.hpp"
#include "contracts/planning/taken_sizes.hpp"
#include "tools/python/bindings/callable_info.hpp"
#include "tools/python/bindings/callable_subject.hpp"
#include "tools/python/bindings/fields.hpp"
#include "tools/python/bindings/reports.hpp"
#include "tools/python/bindings/spelling.hpp"

namespace rngcheck::python {
namespace {

namespace nb = nanobind;
using namespace contracts;

/// Python notes Ctrl-C, but acts on it only when it is asked to.
void heed_signals() {
  const nb::gil_scoped_acquire locked;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

/// From a `rngcheck._request.Request` to the fields of a `rngcheck.Report`.
nb::tuple run_audit(nb::handle asked) {
  AuditRequest request{.name = field<std::string>(asked, "name"),
                       .program = field<std::string>(asked, "program"),
                       .options = read_options(field<nb::dict>(asked, "options")),
                       .spelling = python_spelling(),
                       .while_waiting = heed_signals,
                       .seconds_spent = field<double>(asked, "seconds_spent"),
                       .test = field<std::string>(asked, "test")};
  const nb::object progress = asked.attr("progress");
  request.progress = [&](size_t done, size_t total, const Job& job) {
    const nb::gil_scoped_acquire locked;
    progress(done, total, job.contract);
  };
  for (const auto& [option, spelled] : field<Texts>(asked, "spelling"))
    request.spelling.exceptions[option] = spelled;
  const nb::object declaration = asked.attr("declaration");
  const nb::object write_code = asked.attr("write_code");
  const nb::object judge_draws = asked.attr("judge_draws");
  if (!declaration.is_none()) {
    request.judge_draws = [&](bool audits_ops) {
      const nb::gil_scoped_acquire locked;
      return unpack(judge_draws(audits_ops));
    };
    request.make_subject = [&](const LoadSpec& spec) {
      const nb::gil_scoped_acquire locked;
      return make_callable_subject(declaration, write_code, spec);
    };
  }
  const Report report = [&] {
    const nb::gil_scoped_release unlocked;
    return audit(request);
  }();
  return fields_of(report);
}

}  // namespace

void bind_audit(nb::module_& module) {
  nb::enum_<Effort>(module, "Effort")
      .value("quick", Effort::quick)
      .value("standard", Effort::standard)
      .value("thorough", Effort::thorough);
  nb::enum_<Experiment::Kind> experiments(module, "Experiment");
  for (const auto& [kind, word] : experiment_words()) {
    std::string name = word;
    std::ranges::replace(name, '-', '_');
    experiments.value(name.c_str(), kind);
  }
  module.def("audit", run_audit);
  module.def("row_seeds", [](int seed_bits) {
    const RowSeeds seeds(seed_bits);
    return nb::make_tuple(seeds.step, seeds.most_rows);
  });
  module.def("geometry", [](const std::string& gpu) {
    const GpuGeometry geometry = parse_setting({}, gpu).geometry.value();
    return nb::make_tuple(geometry.sm_count, geometry.threads_per_sm);
  });
  module.def("most_picks", [](const std::string& expect) {
    const Expected law = declare_law(expect).law;
    return law ? law->most_picks() : INT64_MAX;
  });
  module.def("sizes_to_try", sizes_to_try);
  module.def("shape_near", [](nb::handle axes, int64_t n) { return read_shapes(axes).near(n); });
}

}  // namespace rngcheck::python
