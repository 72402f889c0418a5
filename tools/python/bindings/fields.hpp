// Reads the records that the Python layer fills in.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "contracts/model/trial.hpp"

namespace rngcheck::python {

template <class Value>
Value field(nanobind::handle record, const char* name) {
  const nanobind::object held = record.attr(name);
  try {
    return nanobind::cast<Value>(held);
  } catch (const nanobind::cast_error&) {
    throw nanobind::type_error(cat(name, " cannot be ", nanobind::repr(held).c_str(),
                                   ": it is of the wrong type or out of range")
                                   .c_str());
  }
}

/// From `params`, which holds texts.
inline Params read_params(nanobind::handle record) {
  Params params;
  for (const auto& [name, text] : field<std::map<std::string, std::string>>(record, "params"))
    params[name] = parse_param(text, name);
  return params;
}

/// From `params` and `gpu`: a name, a pair of counts or None.
inline contracts::Setting read_setting(nanobind::handle record) {
  contracts::Setting setting;
  setting.params = read_params(record);
  if (nanobind::isinstance<nanobind::str>(record.attr("gpu"))) {
    setting.geometry = named_geometry(field<std::string>(record, "gpu"));
  } else if (const auto counts = field<std::optional<std::pair<int, int>>>(record, "gpu")) {
    validate(setting.geometry.emplace(GpuGeometry{counts->first, counts->second}));
  }
  return setting;
}

}  // namespace rngcheck::python
