// What is expected of a callable's outputs.
#pragma once

#include <nanobind/nanobind.h>
#include <map>
#include <utility>
#include <vector>

#include "contracts/laws/registry.hpp"
#include "contracts/model/subject.hpp"
#include "tools/python/bindings/callable_state.hpp"

namespace rngcheck::python {

/// Its callers hold the GIL.
class CallableLaws {
 public:
  CallableLaws() = default;
  /// From a `rngcheck._declaration.Declaration`.
  explicit CallableLaws(nanobind::handle declaration);

  contracts::Expected of(const contracts::Subject& subject, const contracts::Trial& trial) const;

  /// For each output.
  std::vector<contracts::DeclaredLaw> declared;

 private:
  contracts::Expected foreign(const contracts::Trial& trial) const;

  nanobind::handle driver_;
  /// The last of each output, and what it was made from: its cells are slow to work out.
  mutable std::map<int, std::pair<Shared, contracts::Expected>> foreign_;
};

}  // namespace rngcheck::python
