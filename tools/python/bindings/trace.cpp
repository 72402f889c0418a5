#include "tools/python/bindings/trace.hpp"

#include <functional>
#include <string>
#include <vector>

#include "contracts/run/trace_results.hpp"
#include "contracts/trace/files.hpp"
#include "contracts/trace/reading.hpp"
#include "contracts/tracing.hpp"
#include "tools/python/bindings/fields.hpp"
#include "tools/python/bindings/reports.hpp"
#include "tools/python/bindings/spelling.hpp"

namespace rngcheck::python {
namespace {

namespace nb = nanobind;
using namespace contracts;

nb::tuple report_of(const nb::dict& options, const std::string& title,
                    const std::function<Report(const TraceRequest&)>& make) {
  const TraceRequest request{read_options(options), python_spelling(), title};
  return fields_of([&] {
    const nb::gil_scoped_release unlocked;
    return make(request);
  }());
}

/// `audit_ops` gives the packed results of an audit of its masks' ops.
nb::tuple judge_call(const std::string& folder, const std::string& subject, nb::handle audit_ops) {
  return pack(
      results_of_call(trace::read_trace(folder), subject, [&] { return unpack(audit_ops()); }));
}

}  // namespace

void bind_trace(nb::module_& module) {
  nb::class_<trace::RunFile>(module, "RunFile")
      .def(nb::init<std::string, std::vector<std::string>>())
      .def("name", &trace::RunFile::name)
      .def("seal", &trace::RunFile::seal);
  module.def("check_trace",
             [](const std::string& folder, const std::string& title, const nb::dict& options) {
               return report_of(options, title, [&](const TraceRequest& request) {
                 return check_trace(folder, request);
               });
             });
  module.def("diff_traces", [](const std::string& first, const std::string& second, bool is_resumed,
                               const nb::dict& options) {
    return report_of(options, "", [&](const TraceRequest& request) {
      return diff_traces(first, second, is_resumed, request);
    });
  });
  module.def("judge_call", judge_call);
}

}  // namespace rngcheck::python
