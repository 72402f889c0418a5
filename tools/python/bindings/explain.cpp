#include "tools/python/bindings/explain.hpp"
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tools/explain/explanation.hpp"
#include "tools/python/bindings/arrays.hpp"
#include "tools/python/bindings/fields.hpp"

namespace rngcheck::python {
namespace {

using namespace explain;

Exhibit exhibit_of(nb::handle array, const std::string& name, bool column_major) {
  const Borrowed borrowed(array, name);
  const Tensor& from = borrowed.tensor;
  Array copy({name, from.dtype, {from.extents().begin(), from.extents().end()}});
  wait_for(from.device);
  copy_elements(copy.tensor(), from, nullptr);
  return {name, std::move(copy), column_major};
}

/// The explanation as text and as JSON.
std::pair<std::string, std::string> explain_arrays(nb::handle question) {
  Inquiry inquiry{field<std::optional<uint64_t>>(question, "seed"),
                  field<uint64_t>(question, "max_offset"),
                  contracts::parse_setting(field<Texts>(question, "params"), "").params};
  const auto arrays = field<std::vector<std::pair<nb::object, bool>>>(question, "arrays");
  std::vector<Exhibit> exhibits;
  exhibits.reserve(arrays.size());
  for (const auto& [array, column_major] : arrays) {
    const char* const ordinal = exhibits.empty() ? "first " : "second ";
    exhibits.push_back(
        exhibit_of(array, cat("the ", arrays.size() == 1 ? "" : ordinal, "array"), column_major));
  }
  const nb::gil_scoped_release unlocked;
  const Explanation explanation = explain::explain(exhibits, inquiry);
  return {render_text(explanation), render_json(explanation)};
}

}  // namespace

void bind_explain(nb::module_& module) { module.def("explain", explain_arrays); }

}  // namespace rngcheck::python
