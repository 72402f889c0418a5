// Reads the records that the Python layer fills in.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <map>

#include "contracts/model/trial.hpp"

namespace rngcheck::python {

template <class Value>
Value converted(nanobind::handle held, const char* name) {
  try {
    return nanobind::cast<Value>(held);
  } catch (const nanobind::cast_error&) {
    throw nanobind::type_error(cat(name, " cannot be ", nanobind::repr(held).c_str(),
                                   ": it is of the wrong type or out of range")
                                   .c_str());
  }
}

template <class Value>
Value field(nanobind::handle record, const char* name) {
  return converted<Value>(record.attr(name), name);
}

using Texts = std::map<std::string, std::string>;

}  // namespace rngcheck::python
