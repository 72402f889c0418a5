#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <exception>
#include <string>

#include "contracts/model/subject.hpp"
#include "rngcheck/config.hpp"
#include "rngcheck/cuda.hpp"
#include "tools/python/bindings/arrays.hpp"
#include "tools/python/bindings/audit.hpp"
#include "tools/python/bindings/explain.hpp"
#include "tools/python/bindings/operators.hpp"
#include "tools/python/bindings/reports.hpp"
#include "tools/python/bindings/trace.hpp"

NB_MODULE(_native, module) {
  using namespace rngcheck;
  namespace nb = nanobind;

  const nb::exception<contracts::NotCovered> unsupported(module, "Unsupported");
  const nb::exception<Unavailable> unavailable(module, "Unavailable", PyExc_RuntimeError);
  nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
    try {
      std::rethrow_exception(thrown);
    } catch (const InvalidArgument& refusal) {
      PyErr_SetString(PyExc_ValueError, refusal.what());
    }
  });

  module.attr("version") = std::string(kVersion);
  module.def("why_no_gpu", cuda::why_unavailable);
  module.def("gpu_name", cuda::device_name);
  python::bind_arrays(module);
  python::bind_audit(module);
  python::bind_explain(module);
  python::bind_operators(module);
  python::bind_reports(module);
  python::bind_trace(module);
}
