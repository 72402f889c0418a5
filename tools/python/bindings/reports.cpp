#include "tools/python/bindings/reports.hpp"

#include <cstddef>
#include <string>
#include <vector>

#include "contracts/audit.hpp"
#include "contracts/run/messages.hpp"
#include "tools/python/bindings/fields.hpp"

namespace rngcheck::python {
namespace {

namespace nb = nanobind;
using namespace contracts;

nb::bytes pack_one(const Result& result) {
  const Bytes packed = encode(result);
  return nb::bytes(packed.data(), packed.size());
}

/// From a `rngcheck.Report`.
std::string render_report(nb::handle record, const std::string& format) {
  return render({.title = field<std::string>(record, "title"),
                 .conditions = field<std::string>(record, "conditions"),
                 .results = unpack(record.attr("_packed")),
                 .seconds = field<double>(record, "seconds"),
                 .store_changes = field<std::string>(record, "store_changes"),
                 .unmatched_known = field<std::vector<std::string>>(record, "unmatched_known"),
                 .lists_each_result = field<bool>(record, "_lists_each_result")},
                format);
}

}  // namespace

AuditOptions read_options(const nb::dict& given) {
  AuditOptions options;
  for_each_option(options, [&]<class Value>(const char* name, Value& option) {
    if (given.contains(name) && !given[name].is_none())
      option = converted<Value>(given[name], name);
  });
  return options;
}

nb::tuple pack(const std::vector<Result>& results) {
  nb::list packed;
  for (const Result& result : results) packed.append(pack_one(result));
  return nb::tuple(packed);
}

std::vector<Result> unpack(nb::handle packed) {
  std::vector<Result> results;
  for (const nb::bytes& bytes : converted<std::vector<nb::bytes>>(packed, "results")) {
    const auto* const first = static_cast<const std::byte*>(bytes.data());
    results.push_back(decode_result({first, first + bytes.size()}));
  }
  return results;
}

nb::tuple fields_of(const Report& report) {
  return nb::make_tuple(report.title, report.conditions, pack(report.results), report.seconds,
                        report.store_changes, nb::tuple(nb::cast(report.unmatched_known)),
                        report.lists_each_result);
}

void bind_reports(nb::module_& module) {
  module.def("render", render_report);
  module.def("skipped", [](const std::string& subject, const std::string& reason) {
    return pack_one({.job = {subject, "all", Backend::cpu}, .reason = reason});
  });
}

}  // namespace rngcheck::python
